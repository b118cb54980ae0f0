import type { Passage, Sentence } from '../protocol/jobs.ts';
import { wordsForDate } from './dates.ts';
import { words } from './words.ts';

export type PassageText = Omit<Passage, 'document' | 'hash' | 'language' | 'score'>;

/** All that says what a passage is about: its note's names, its date and the headings above it. */
export function topicOf({ title, aliases, headings, date }: PassageText): string {
  return [title, aliases, ...headings, date && wordsForDate(date)].filter(Boolean).join(' › ');
}

/** The sentences that head this one, outermost first. */
export function leadsOf(sentence: Sentence, sentences: Sentence[]): Sentence[] {
  if (sentence.under === undefined || sentence.under >= sentence.at) return [];
  const lead = sentences.find(({ at }) => at === sentence.under);
  return lead ? [...leadsOf(lead, sentences), lead] : [];
}

/** What the search models read at once: a few sentences or items, after the title and headings that they stand under. */
interface Piece {
  /** Indexes into the passage's sentences. */
  members: number[];
  text: string;
}

/** In bytes, which follow a text's number of tokens more closely than characters do. */
const PIECE_BYTES = 320;
const TOPIC_CHARACTERS = 140;
const ADDRESS = /https?:\/\/(?:www\.)?([^\s/]+)\S*/g;

function topicFor({ title, aliases, headings }: PassageText): string {
  const isTitled = words(headings[0] ?? '')
    .join('')
    .includes(words(title).join(''));
  const names = [!isTitled && title, aliases && aliases.length < 40 && aliases, ...headings].filter(Boolean);
  const topic = names.join(' > ');
  return topic.length > TOPIC_CHARACTERS
    ? [names[0], names.at(-1)].join(' > ').slice(0, TOPIC_CHARACTERS).toWellFormed()
    : topic;
}

export function textFor(passage: PassageText, members: number[]): string {
  const { sentences } = passage;
  const own = members.map((at) => sentences[at]!);
  const all = [...leadsOf(own[0]!, sentences), ...own];
  const body = all.map(({ text }, at) =>
    at < all.length - 1 && /[\p{L}\p{N})]$/u.test(text) ? `${text};` : text,
  );
  return `${topicFor(passage)}: ${body.join(' ').replace(ADDRESS, '$1')}`;
}

/** Cuts a passage into pieces of about the same size. The Vault and the Brain both call this, so theirs line up. */
export function piecesOf(passage: PassageText): Piece[] {
  const { sentences } = passage;
  const sizes = sentences.map(({ text }) => Buffer.byteLength(text));
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const even = total / Math.ceil(total / PIECE_BYTES);
  const runs: number[][] = [];
  let bytes = 0;
  for (const [at, { kind, under }] of sentences.entries()) {
    const before = sentences[at - 1];
    const isOtherKind = (kind === 'property') !== (before?.kind === 'property');
    const isFull = bytes + sizes[at]! / 2 > even && !(under === before?.at && runs.at(-1)?.length === 1);
    if (!before || isOtherKind || isFull) {
      runs.push([]);
      bytes = 0;
    }
    runs.at(-1)!.push(at);
    bytes += sizes[at]!;
  }
  return runs.map((members) => ({ members, text: textFor(passage, members) }));
}
