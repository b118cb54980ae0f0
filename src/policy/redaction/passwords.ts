import { COPULA, PASSWORD } from './labels.ts';
import { isProse, isRemark } from './prose.ts';
import { matchAt, matchesOf, PLACEHOLDER, secret, secretOf, type SensitiveSpan } from './span.ts';

const LABEL = new RegExp(`${PASSWORD}(?![a-zà-ÿ0-9])`, 'gi');

const ANSWER =
  "\\?[*_]{0,2}\\s{1,4}(?:[*_]{0,2}(?:a|answer):|it'?s |it is |(?=\\S{0,40}[^\\s.?!] ?(?:\\n|$)))";
/** What follows a label up to its value: perhaps "for the router", then a sign or a verb. */
const LINK = new RegExp(
  `(?<qualifier>, (?:which|if|as|by the way)[^\\n,]{0,50},|` +
    `(?:[^\\n.!?,;。]|\\.(?=\\w)|,(?= \\w{1,20}:)|(?<=\\b(?:for|to|of|the|our|my)) ?\\n){0,60}?)` +
    `(?:(?<verb>${COPULA})(?: ?:)?|::?(?!//)|=>?|->|→|\\t| --? |${ANSWER})`,
  'iy',
);
const QUALIFIER =
  /^[*_`"'\] ]*(?:$|\(|, (?:which|if|as|by) |(?:for|to|of|on|at|in|i|we|für|fürs|vom|zum|des|der|pour|du|de|del|da|do|para|per|voor|van|от|для)\s)/i;
const CHANGED = /\b(?:changed?|set|reset|updated?) (?:[\w-]+ ){0,3}$/i;
const PADDING =
  /(?:[*_]{1,3}(?=\s)|<\/\w{1,8}>|[ \t]){0,40}(?:(?:now|still|just|currently|simply|always|jetzt) )?/iy;
const NEXT_LINE =
  /[*_: ]{0,8}\n\s{0,40}(?:(?:```\w{0,20}|~~~|[=-]{3,80}) ?\n\s{0,40})?(?:[:>] |(?<bullet>[-*] ))?/y;
const BULLETS = /[^\n]*(?:\n[ \t]{0,8}[-*] [^\n]*){0,500}/y;
const QUOTED = /(?<mark>["'`]|\*\*)(?<inner>[^\n]{1,200}?)\k<mark>(?![a-z0-9])/iy;
const LAST_WORD = /\w{3,64}(?=[.,;)]? ?(?:\n|$)|[.,;)] | --)/y;
const REST_OF_LINE = /[^\n]*/y;
const CLAUSE_END = /(?<=\S{3})\.(?: |$)|[,;] |。|,(?=[\u3000-\u9fff])| (?:and|but|if|so|und|et|y) | \| /;
const FIELD_END = /(?<=\w{4})\. +(?=[A-Z])|(?<=\d)[,;] |。| \|(?: |$)/;
const SENTENCE_END = /[.!?](?:\s|$)|。|\n(?![a-z])|\[redacted\]/;

/** A word that no dictionary has: it holds a digit or a symbol. */
const ODD_WORD = /^(?=.{4}).*?(?:[a-z]\d|\d[a-z]|\d{4}|\w[@#$%^&*!+]+\w)/i;
const ORDINARY_ODD_WORD = /^[[(]|:\/\/|\]\(|^(?:19|20)\d\d(?:\W|$)|^\d+(?:st|nd|rd|th)\b/;
const VALUE_FIRST =
  /(?<!\S)(?<value>\S{4,64}) (?:is|was|as|ist) (?:the|my|our|your|das|mein) (?:[\w-]+ ){0,2}$/i;

/** `Wifi: HomeNet / secret` and `Login: ada / secret`, which name no password at all. */
const NAME_AND_PASSWORD =
  /\b(?:wi-?fi|wlan|login|credentials|creds)\*{0,2}:\*{0,2} (?:[^\s/]{1,40}(?: \S{1,20})? \/ (?=\S)|[^\s/]{1,40}\/(?=\w{0,20}\d)|(?=[a-z]{3,20}\d\S{0,20} ?$))(?<value>\S+)/gim;

/** How far from a label its value is looked for; a bound that keeps the search linear. */
const WINDOW = 300;

/** Passwords as people write them down. */
export function* findPasswords(text: string): Generator<SensitiveSpan> {
  let covered = 0;
  for (const { 0: label, index } of matchesOf(LABEL, text)) {
    if (index < covered) continue;
    const end = index + label.length;
    const before = text.slice(Math.max(0, index - 100), index);
    const span =
      valueAfterLink(text, end, before) ??
      valueBelow(text, end) ??
      oddWordInSentence(text, end) ??
      valueBefore(before, index);
    if (span) yield span;
    covered = span?.end ?? covered;
  }
  for (const match of matchesOf(NAME_AND_PASSWORD, text)) yield secretOf(match, 'password');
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
  for (const { 0: word, index } of sentence.matchAll(/(?<=\s)[!-~]{4,}/g)) {
    if (index > 80) break;
    if (!ODD_WORD.test(word) || ORDINARY_ODD_WORD.test(word)) continue;
    return secret(labelEnd + index, word.replace(/[,;]$/, '').length, 'password');
  }
  return undefined;
}

/** "hunter2 is the wifi password". */
function valueBefore(before: string, labelStart: number): SensitiveSpan | undefined {
  const match = VALUE_FIRST.exec(before);
  const word = match?.groups?.value ?? '';
  if (!match || word.includes(PLACEHOLDER) || !(ODD_WORD.test(word) || /^["`]/.test(word))) return undefined;
  return secret(labelStart - before.length + match.index, word.length, 'password');
}
