import { wordlist } from '@scure/bip39/wordlists/english.js';
import { anyOf, type Cue, is } from './lexicon.ts';
import { isProse, isRemark } from './prose.ts';
import { matchAt, PLACEHOLDER, secret, secretOf, type SensitiveSpan, matchesOf } from './span.ts';

const COPULA = `(?: ?${anyOf('copula')}|'s(?=[\\s:]))`;
/** A word such as "pass" names a password only before a value that is one word. */
const FIELD = new RegExp(
  `(?: ${anyOf('qualifier')}(?: [^\\s:]{1,20}){1,3}?)?(?:\\W{0,2}[:=]\\W{0,3}[^\\s,]{1,64}(?:,| ?\\n| ?$)| ${anyOf('copula')} (?=\\S{6})[^\\s\\d]{0,30}\\d)`,
  'iy',
);
const ASKED = /[^\n.:?]{0,30}[:?]/y;
const ANSWER =
  "\\?[*_]{0,2}\\s{1,4}(?:[*_]{0,2}(?:a|answer):|it'?s |it is |(?=\\S{0,40}[^\\s.?!] ?(?:\\n|$)))";
/** What follows a label up to its value: perhaps "for the router", then a sign or a verb. */
const LINK = new RegExp(
  `(?<qualifier>, (?:which|if|as|by the way)[^\\n,]{0,50},|` +
    `(?:[^\\n.!?,;。]|\\.(?=\\w)|,(?= \\w{1,20}:)|(?<=\\b(?:for|to|of|the|our|my)) ?\\n){0,60}?)` +
    `(?:(?<verb>${COPULA})(?: ?:)?|::?(?!//)|=>?|->|→|\\t| --? |${ANSWER})`,
  'iy',
);
const QUALIFIER = new RegExp(`^[*_\`"')\\] ]*(?:$|\\(|, (?:which|if|as|by) |${anyOf('qualifier')})`, 'i');
const CHANGED = /\b(?:changed?|set|reset|updated?) (?:[\w-]+ ){0,3}$/i;
const PADDING =
  /(?:[*_]{1,3}(?=\s)|<\/\w{1,8}>|[ \t]){0,40}(?:(?:now|still|just|currently|simply|always|jetzt) )?/iy;
const NEXT_LINE =
  /[*_: ]{0,8}\n\s{0,40}(?:(?:```\w{0,20}|~~~|[=-]{3,80}) ?\n\s{0,40})?(?:[:>] |(?<bullet>[-*] ))?/y;
const BULLETS = /[^\n]*(?:\n[ \t]{0,8}[-*] [^\n]*){0,500}/y;
const QUOTED = /(?<mark>["'`]|\*\*)(?<inner>[^\n]{1,200}?)\k<mark>(?![a-z0-9])/iy;
const LAST_WORD = /\w{3,64}(?: \d{2,8})?(?=[.,;)]? ?(?:\n|$)|[.,;)] | --)/y;
const REST_OF_LINE = /[^\n]*/y;
const CLAUSE_END = /(?<=\S{3})\.(?: |$)|[,;] |。|,(?=[\u3000-\u9fff])| (?:and|but|if|so|und|et|y) | \| /;
const FIELD_END = /(?<=\w{4})\. +(?=[A-Z])|(?<=\d)[,;] |。| \|(?: |$)/;
const SENTENCE_END = /[.!?](?:\s|$)|。|\n(?![a-z])|\[redacted\]/;

/** A word that no dictionary has: it holds a digit or a symbol. */
const ODD_WORD = /^(?=.{4}).*?(?:[a-z]\d|\d[a-z]|\d{4}|\w[@#$%^&*!+]+\w)/i;
const ORDINARY_ODD_WORD = /^[[(]|:\/\/|\]\(|^(?:19|20)\d\d(?:\W|$)|^\d+(?:st|nd|rd|th)\b/;
const VALUE_FIRST =
  /(?<!\S)(?<value>\S{4,64}) (?:is|was|as|ist) (?:the|my|our|your|das|mein) (?:[\w-]+ ){0,2}$/i;

const SAID_AGAIN = new RegExp(
  `[^\\n.!?。]{1,60}?(?:,| but| aber| mais| pero| ma) (?:\\w{1,3})?${COPULA} (?<value>[^\\s.,]{6,64})(?=\\.?(?:\\n|$))`,
  'iy',
);

/** How far from a label its value is looked for; a bound that keeps the search linear. */
const WINDOW = 300;

/** Passwords and security answers that are named as such. */
export function* findPasswords(text: string, cues: Cue[]): Generator<SensitiveSpan> {
  let covered = 0;
  for (const cue of cues) {
    if (cue.start < covered || !isLabel(text, cue)) continue;
    const before = text.slice(Math.max(0, cue.start - 100), cue.start);
    const span =
      valueAfterLink(text, cue.end, before) ??
      valueBelow(text, cue.end) ??
      oddWordInSentence(text, cue.end) ??
      valueAfterRemark(text, cue.end) ??
      valueBefore(before, cue.start);
    if (span) yield is(cue, 'answer', 'question') ? { ...span, label: 'security answer' } : span;
    covered = span?.end ?? covered;
  }
}

function isLabel(text: string, cue: Cue): boolean {
  if (is(cue, 'password', 'answer')) return !/[a-z]\d/i.test(text.slice(cue.end - 1, cue.end + 1));
  const sign = is(cue, 'field') ? FIELD : is(cue, 'question') && ASKED;
  return sign && matchAt(sign, text, cue.end) !== null;
}

function valueAfterLink(text: string, labelEnd: number, before: string): SensitiveSpan | undefined {
  if (text.startsWith(' to ', labelEnd) && CHANGED.test(before))
    return valueAt(text, labelEnd + 4, CLAUSE_END);
  const link = matchAt(LINK, text, labelEnd);
  const { qualifier = '', verb } = link?.groups ?? {};
  // In "password manager: Bitwarden" the sign belongs to another word.
  if (!link || !QUALIFIER.test(qualifier)) {
    if (text[labelEnd] !== ' ') return undefined;
    const isListed = /(?:^|\n|[,;(] ?|\bwith |\band |--)(?:wi-?fi )?$/i.test(before);
    const word = isListed ? matchAt(LAST_WORD, text, labelEnd + 1)?.[0] : undefined;
    const lone = word && !isRemark(word) ? secret(labelEnd + 1, word.length, 'password') : undefined;
    return quotedAt(text, labelEnd + 1) ?? lone;
  }
  const afterLink = labelEnd + link[0].length;
  const start = afterLink + (matchAt(PADDING, text, afterLink)?.[0].length ?? 0);
  const lineBreak = matchAt(NEXT_LINE, text, start);
  if (!lineBreak) return valueAt(text, start, verb ? CLAUSE_END : FIELD_END);
  const below = start + lineBreak[0].length;
  return lineBreak.groups?.bullet
    ? bulletsAt(text, below)
    : valueAt(text, below, verb ? CLAUSE_END : FIELD_END);
}

/** A label that ends its line, as a heading does, above a list or a line that is no sentence. */
function valueBelow(text: string, labelEnd: number): SensitiveSpan | undefined {
  const lineBreak = matchAt(NEXT_LINE, text, labelEnd);
  if (!lineBreak) return undefined;
  const start = labelEnd + lineBreak[0].length;
  const isHeading = /(?:^|\n)[#*_ ]{0,8}(?:[^\s,;]{1,20} ){0,2}[^\s,;]{1,20}$/.test(
    text.slice(Math.max(0, labelEnd - 80), labelEnd),
  );
  if (!isHeading || /(?:^|\n) {0,8}[-*] [^\n]*$/.test(text.slice(Math.max(0, labelEnd - 80), labelEnd)))
    return undefined;
  if (lineBreak.groups?.bullet) return bulletsAt(text, start);
  const isLone = /^\S+ *$|^[a-z]+(?: [a-z]+){2,7} *$/.test(lineAt(text, start));
  return isLone ? valueAt(text, start, FIELD_END) : undefined;
}

function lineAt(text: string, start: number): string {
  return text.slice(start, start + WINDOW).split('\n', 1)[0] ?? '';
}

function bulletsAt(text: string, start: number): SensitiveSpan | undefined {
  const line = lineAt(text, start);
  if (line.startsWith(PLACEHOLDER) || isProse(line)) return undefined;
  return secret(start, matchAt(BULLETS, text, start)?.[0].trimEnd().length ?? 0, 'password');
}

function valueAt(text: string, start: number, ending: RegExp): SensitiveSpan | undefined {
  const quoted = quotedAt(text, start);
  if (quoted) return quoted;
  const line = lineAt(text, start);
  if (line.startsWith(PLACEHOLDER) || /^#+ /.test(line)) return undefined;
  const stop = line.search(ending);
  const clause = (stop < 0 ? line : line.slice(0, stop)).trimEnd();
  if (ending === CLAUSE_END ? isProse(clause) : isRemark(clause)) return undefined;
  const [first = ''] = clause.split(' ', 1);
  if (first.length < WINDOW && ODD_WORD.test(first) && isProse(clause.slice(first.length))) {
    return secret(start, first.length, 'password');
  }
  const value = stop < 0 ? (matchAt(REST_OF_LINE, text, start)?.[0].trimEnd() ?? '') : clause;
  return secret(start, value.length, 'password');
}

function quotedAt(text: string, start: number): SensitiveSpan | undefined {
  const { mark, inner } = matchAt(QUOTED, text, start)?.groups ?? {};
  return mark && inner ? secret(start + mark.length, inner.length, 'password') : undefined;
}

/** Whatever the grammar, such a word soon after a label is taken for its value. */
function oddWordInSentence(text: string, labelEnd: number): SensitiveSpan | undefined {
  const [sentence = ''] = text.slice(labelEnd, labelEnd + WINDOW).split(SENTENCE_END, 1);
  for (const { 0: word, index } of sentence.matchAll(/(?<=[\s\u4e00-\u9fff]|^(?=\w))[!-~]{4,}/g)) {
    if (index > 80) break;
    if (!ODD_WORD.test(word) || ORDINARY_ODD_WORD.test(word)) continue;
    return secret(labelEnd + index, word.replace(/[,;]$/, '').length, 'password');
  }
  return undefined;
}

/** "The password is on the fridge, but it's tulip". */
function valueAfterRemark(text: string, labelEnd: number): SensitiveSpan | undefined {
  const match = matchAt(SAID_AGAIN, text, labelEnd);
  return match && !isRemark(match.groups!.value!) ? secretOf(match, 'password') : undefined;
}

/** "hunter2 is the wifi password". */
function valueBefore(before: string, labelStart: number): SensitiveSpan | undefined {
  const match = VALUE_FIRST.exec(before);
  const word = match?.groups?.value ?? '';
  if (!match || word.includes(PLACEHOLDER) || !(ODD_WORD.test(word) || /^["`]/.test(word))) return undefined;
  return secret(labelStart - before.length + match.index, word.length, 'password');
}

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
