import { type Occurrence, type Phrase, PhraseTree } from './phrase-tree.ts';
import { chinese } from './words/chinese.ts';
import { english } from './words/english.ts';
import { french } from './words/french.ts';
import { german } from './words/german.ts';
import { italian } from './words/italian.ts';
import { others } from './words/others.ts';
import { spanish } from './words/spanish.ts';
import type { WordList } from './words/word-list.ts';

/** All are read at once, since notes mix languages and a line is too short to tell which it is in. */
const LANGUAGES = [english, german, french, spanish, italian, chinese, ...Object.values(others)];

const GRAMMAR = [
  'copula',
  'qualifier',
  'instrument',
  'filler',
  'description',
  'counter',
  'unit',
  'digit',
] as const;
type Grammar = (typeof GRAMMAR)[number];
export type Role = Exclude<keyof WordList, Grammar>;
const ROLES = Object.keys(english).filter((list) => !GRAMMAR.includes(list as Grammar)) as Role[];

/** A place where the text has a phrase of the word lists. */
export type Cue = Occurrence<Role>;

export function wordsFor(...lists: (keyof WordList)[]): string[] {
  return LANGUAGES.flatMap((language) => lists.flatMap((list) => language[list]?.split(/,\s+/) ?? []));
}

const LETTER = '[a-zà-öø-ɏа-яё]';

/** The source of a pattern for any of those words, for a case-blind search. Chinese has no gaps between words. */
export function anyOf(...lists: Grammar[]): string {
  const words = [...new Set(wordsFor(...lists))].sort((first, second) => second.length - first.length);
  const isWhole = (word: string): boolean => /[^\u3000-\ud7ff']$/.test(word);
  const { whole = [], open = [] } = Object.groupBy(words, (word) => (isWhole(word) ? 'whole' : 'open'));
  const edged = open.map((word) => (word.endsWith("'") ? `(?<!${LETTER})${word}` : word));
  return `(?:${[`(?<!${LETTER})(?:${whole.join('|')})(?!${LETTER})`, ...edged].join('|')})`;
}

function phrasesFor(role: Role): Phrase<Role>[] {
  return wordsFor(role).flatMap((entry) =>
    Array.from(spellingsOf(entry.replaceAll('~', '')), (text) => ({
      text,
      tag: role,
      endsWord: entry.startsWith('~'),
      startsWord: entry.endsWith('~'),
    })),
  );
}

function spellingsOf(phrase: string): Set<string> {
  // People leave accents out, but a short word without them is often another word.
  const unaccented = phrase.length > 4 ? phrase.normalize('NFD').replace(/[\u0300-\u036f]/g, '') : phrase;
  const joined = (words: string): string[] => [
    words,
    words.replace(/wi fi/, 'wifi'),
    words.replaceAll(' ', ''),
  ];
  return new Set([phrase, unaccented].flatMap(joined));
}

let tree: PhraseTree<Role> | undefined;

/** Sorted, and not overlapping. */
export function cuesIn(text: string): Cue[] {
  tree ??= new PhraseTree(ROLES.flatMap(phrasesFor));
  return tree.find(text);
}

export function is(cue: Cue | undefined, ...roles: Role[]): boolean {
  return cue !== undefined && cue.tags.some((role) => roles.includes(role));
}

export function mentions(cues: Cue[], ...roles: Role[]): boolean {
  return cues.some((cue) => is(cue, ...roles));
}
