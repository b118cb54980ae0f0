import { LIMITS } from '../protocol/limits.ts';

export interface Piece {
  text: string;
  /** How many line breaks come before it in the text. */
  lineOffset: number;
}

const LONGEST = LIMITS.summaryCharacters;
/** A line shorter than this was ended by its writer, not by wrapping. */
const SHORT_LINE = 50;

const POSSIBLE_END = /[.!?…؟।]["'”’“»)\]]{0,3}(?=\s)|[。！？][”’」』）]{0,3}|\n/g;
const ABBREVIATION =
  /(?:^|[^\p{L}\p{N}'’])(?:\p{L}|mrs?|ms|dr|prof|st|mt|ft|jr|sr|vs|cf|ca|approx|gen|gov|sen|rev|lt|col|capt|al|bzw|ggf|vgl|inkl|evtl|sog|mio|mrd|chr|hr|fr|mme|sra)$/iu;
const BEFORE_A_NUMBER = /\b(?:no|nr|figs?|vol|pp|art|tel|ext|apt|jan|feb|mar|apr|aug|sept?|oct|nov|dec)$/i;
/** "am 3. Mai", "im 19. Jahrhundert", and a list's "2." */
const ORDINAL =
  /(?:^|\n|\b(?:[AaIi]m|[Vv]om|[Zz]u[mr]|[Bb]eim|[Bb]is|ins|[Dd]e[mnrs]|[Dd]ie|[Dd]as|und|seine?[mnr]?|ihre?[mnr]?|\p{Ll}+en) )\s*\d{1,3}$/u;
const GERMAN_MONTH =
  /^\s(?:Januar|Februar|März|April|Mai|Ju[nl]i|August|September|Oktober|November|Dezember)\b/;
const ITEM_START = /^\s*(?:[-*•]\s|\d+[.)]\s|[\p{L}\p{N} -]{1,24}:\s)/u;

/** Any run of spaces and control characters but a lone plain space, which is too common to rewrite. */
const UNTIDY_SPACE = /[\s\p{Cc}]{2,}|[^\S ]|\p{Cc}/gu;

/** Where to cut an overlong sentence, from best to worst. */
const CUTS = [/[;:]\s|[；：]|\s[–—]\s/g, /,\s|，/g, /\s|、/g];

/** Two long sentences never fit in one summary, so they are cut where a clause ends. */
const LONG_SENTENCE = LONGEST / 2;
const SHORTEST_CLAUSE = 50;
/** Thai has no full stop, and leaves a space where a sentence or a clause ends. */
const CLAUSE_END = /[;:,،؛]\s|[；：，]|\s[–—]\s|[ก-๛] (?=[ก-๛])/g;

/** Cuts a paragraph into sentences that each fit in a summary. */
export function splitSentences(text: string): Piece[] {
  const pieces: Piece[] = [];
  let start = 0;
  let lineOffset = 0;
  const takeUpTo = (end: number): void => {
    for (const part of cutToFit(text.slice(start, end))) {
      const tidy = part.replace(UNTIDY_SPACE, ' ').trim();
      const lead = part.slice(0, part.length - part.trimStart().length);
      if (/[\p{L}\p{N}]/u.test(tidy))
        pieces.push({ text: tidy, lineOffset: lineOffset + countLineBreaks(lead) });
      lineOffset += countLineBreaks(part);
    }
    start = end;
  };
  for (const match of text.matchAll(POSSIBLE_END)) {
    const end = match.index + match[0].length;
    const before = text.slice(Math.max(0, match.index - SHORT_LINE), match.index);
    if (endsSentence(before, match[0], text.slice(end, end + 30))) takeUpTo(end);
  }
  takeUpTo(text.length);
  return pieces;
}

export function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count += 1;
  return count;
}

function endsSentence(before: string, mark: string, after: string): boolean {
  if (mark === '\n') {
    const isShort = before.length < SHORT_LINE || before.includes('\n');
    return ITEM_START.test(after) || (isShort && !before.endsWith(','));
  }
  if (/^[。！？]/.test(mark)) return true;
  // A lower-case word goes on with the sentence, unless a plain word and a full stop came before it.
  if (/^\s*\p{Ll}/u.test(after) && (mark !== '.' || !/(?:\p{Ll}{5}|\d{3})$/u.test(before))) return false;
  if (mark !== '.') return true;
  if (/^\s*\d/.test(after) && BEFORE_A_NUMBER.test(before)) return false;
  if (GERMAN_MONTH.test(after) && /(?<!\d)\d\d?$/.test(before)) return false;
  return !ABBREVIATION.test(before) && !(/\d/.test(before.slice(-1)) && ORDINAL.test(before));
}

function* cutToFit(sentence: string): Generator<string> {
  let rest = sentence;
  while (rest.length > LONGEST) {
    const at = bestCut(rest.slice(0, LONGEST), Math.min(rest.length / 2, LONGEST));
    yield rest.slice(0, at);
    rest = rest.slice(at);
  }
  yield* cutIntoClauses(rest);
}

function* cutIntoClauses(sentence: string): Generator<string> {
  const at =
    sentence.length > LONG_SENTENCE
      ? nearestCut(
          sentence,
          CLAUSE_END,
          SHORTEST_CLAUSE,
          sentence.length - SHORTEST_CLAUSE,
          sentence.length / 2,
        )
      : undefined;
  if (at === undefined) yield sentence;
  else for (const half of [sentence.slice(0, at), sentence.slice(at)]) yield* cutIntoClauses(half);
}

function nearestCut(text: string, cut: RegExp, from: number, to: number, ideal: number): number | undefined {
  return Array.from(text.matchAll(cut), (match) => match.index + match[0].length)
    .filter((at) => at >= from && at <= to)
    .sort((first, second) => Math.abs(first - ideal) - Math.abs(second - ideal))[0];
}

/** Whether the next piece goes on with the same sentence. */
export function isUnfinished(piece: string): boolean {
  return /[,;،؛，；–—]$/.test(piece);
}

function bestCut(window: string, ideal: number): number {
  for (const cut of CUTS) {
    const nearest = nearestCut(window, cut, LONGEST / 4, LONGEST, ideal);
    if (nearest !== undefined) return nearest;
  }
  return window.isWellFormed() ? window.length : window.length - 1;
}
