import { LANGUAGES, type Language } from '../protocol/jobs.ts';
import { stopWordsOf } from './languages.ts';
import { isSyllabic } from './words.ts';

const WORDS_SAMPLED = 400;
const CHARACTERS_SAMPLED = 400;

/** A short note may have no stop word, and its script still tells. */
const SCRIPTS: [RegExp, Language[]][] = [
  [/^\p{sc=Cyrillic}{2}/u, ['ru', 'bg', 'uk']],
  [/^\p{sc=Greek}{2}/u, ['el']],
  [/^\p{sc=Arabic}/u, ['ar']],
  [/^\p{sc=Devanagari}/u, ['hi']],
  [/^\p{sc=Thai}/u, ['th']],
  [/^\p{sc=Armenian}/u, ['hy']],
];
const FIRST_BEYOND_LATIN = 0x370;

/** So do the letters that only one language has, though a name or two may bring them into another. */
const OWN_LETTERS: Partial<Record<Language, string>> = {
  de: 'ß',
  es: 'ñ¿¡',
  hu: 'őű',
  lt: 'ėįų',
  pt: 'õ',
  ro: 'șț',
  tr: 'ğıİ',
  vi: 'ơưạảấầậếềệịốồộớờợụủứừự',
};
const LANGUAGE_OF_LETTER = new Map(
  LANGUAGES.flatMap((language) => Array.from(OWN_LETTERS[language] ?? '', (letter) => [letter, language])),
);
const OWN_LETTER = new RegExp(`[${[...LANGUAGE_OF_LETTER.keys()].join('')}]`, 'g');
const LETTER_VOTE = 0.6;

/** Votes are counted by a language's place in `LANGUAGES`, since this runs for every word of a vault. */
const PLACES_OF_STOP_WORD = Map.groupBy(
  LANGUAGES.flatMap((language, place) => Array.from(stopWordsOf(language), (word) => ({ word, place }))),
  ({ word }) => word,
);

/** The language with the most stop words among a text's words, counting from each language's head start. */
export function guessLanguage(
  text: string,
  words: string[],
  headStart: ReadonlyMap<Language, number>,
): Language {
  const votes = LANGUAGES.map((language) => headStart.get(language) ?? 0);
  const vote = (language: Language, count: number): void => {
    votes[LANGUAGES.indexOf(language)]! += count;
  };
  for (const letter of text.slice(0, CHARACTERS_SAMPLED).normalize().match(OWN_LETTER) ?? [])
    vote(LANGUAGE_OF_LETTER.get(letter)!, LETTER_VOTE);
  for (const word of words.slice(0, WORDS_SAMPLED)) {
    if (!isSyllabic(word)) {
      if (word.charCodeAt(0) >= FIRST_BEYOND_LATIN)
        for (const language of SCRIPTS.find(([script]) => script.test(word))?.[1] ?? []) vote(language, 1);
      // Single letters are initials and list marks as often as they are words.
      if (word.length > 1) for (const { place } of PLACES_OF_STOP_WORD.get(word) ?? []) votes[place]! += 1;
    } else if (/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(word)) vote('ja', 2 * word.length);
    else vote('zh', word.length);
  }
  return LANGUAGES[votes.indexOf(Math.max(...votes))]!;
}
