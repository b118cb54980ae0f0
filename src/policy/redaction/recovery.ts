import { wordlist } from '@scure/bip39/wordlists/english.js';
import { type Cue, is } from './lexicon.ts';
import { isProse } from './prose.ts';
import { matchAt, matchesOf, PLACEHOLDER, secret, type SensitiveSpan } from './span.ts';

const LEAD = /[^\n.]{0,60}?(?::|(?<=:)|\n| is | are )[*_]{0,2}\s{0,8}(?:```\w{0,20}\s{1,8})?/y;
const FIRST_LINE = /(?:(?!(?<=[a-z])\. [A-Z])[^\n]){1,600}/y;
const LIST_LINES =
  /(?: {0,8}\n(?: ?\n(?=\d))?[ \t]{0,8}(?:(?:[-*]|\d{1,2}[.)]) [^\n]+|(?:[a-z\d -]{3,200}|[A-Z\d -]{6,200})(?=\n|$))){1,48}/y;

const WALLET_WORDS = new Set(wordlist);
const SHORTEST_PHRASE = 12;
/** The commonest words of prose are not on the wallets' list, and leaving them out here saves time. */
const SHORT_WORDS = /\b(?:(?!(?:the|and|for|was|with|der|die|und)\b)[a-z]{3,8}\b[\s\d,.)|-]{0,10}){12,240}/gi;

/** Recovery phrases and backup codes: under a label, or known by the word list that wallets use. */
export function* findRecoveryPhrases(text: string, cues: Cue[]): Generator<SensitiveSpan> {
  let covered = 0;
  for (const cue of cues) {
    if (cue.start < covered || !is(cue, 'recovery')) continue;
    const span = listAfter(text, cue.end);
    if (span) yield span;
    covered = span?.end ?? covered;
  }
  for (const run of matchesOf(SHORT_WORDS, text)) {
    const words = [...run[0].matchAll(/[a-z]+/gi)];
    let first = 0;
    for (const [position, word] of words.entries()) {
      if (!WALLET_WORDS.has(word[0].toLowerCase())) first = position + 1;
      if (position + 1 - first < SHORTEST_PHRASE) continue;
      const start = words[first]?.index ?? 0;
      yield secret(run.index + start, word.index + word[0].length - start, 'recovery phrase');
    }
  }
}

/** What stands on the label's line, and on the list lines beneath it. */
function listAfter(text: string, labelEnd: number): SensitiveSpan | undefined {
  const lead = matchAt(LEAD, text, labelEnd);
  if (!lead) return undefined;
  const start = labelEnd + lead[0].length;
  const line = matchAt(FIRST_LINE, text, start)?.[0] ?? '';
  if (line.includes(PLACEHOLDER) || /^#+ /.test(line) || isProse(line)) return undefined;
  const more = matchAt(LIST_LINES, text, start + line.length)?.[0] ?? '';
  return secret(start, (line + more).trimEnd().length, 'recovery phrase');
}
