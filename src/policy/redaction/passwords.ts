import { COPULA, PASSWORD, RECOVERY } from './labels.ts';
import { isProse } from './prose.ts';
import { matchAt, PLACEHOLDER, secret, secretOf, type SensitiveSpan } from './span.ts';

const LABEL = new RegExp(`(?:(?<recovery>${RECOVERY})|${PASSWORD})(?![a-zà-ÿ0-9])`, 'gi');

/** What follows a label up to its value: perhaps "for the router", then a sign or a verb. */
const LINK = new RegExp(
  `(?<qualifier>(?:[^\\n.!?,;。]|\\.(?=\\w)){0,60}?)(?:(?<verb>${COPULA})(?: ?:)?|:(?!//)|=>?|->|→|\\t| --? )`,
  'iy',
);
const QUALIFIER =
  /^[*_`"'\] ]*(?:$|\(|(?:for|to|of|on|at|in|i|we|für|fürs|vom|zum|des|der|pour|du|de|del|da|do|para|per|voor|van|от|для) )/i;
const PADDING = /(?:[*_]{1,3}(?=\s)|[ \t]){0,40}(?:(?:now|still|just|currently|simply|always|jetzt) )?/iy;
const NEXT_LINE = /[*_: ]{0,8}\n\s{0,40}(?:(?:```|~~~)\w{0,20} ?\n\s{0,40})?(?:[-*>] )?/y;
const QUOTED = /(?<mark>["'`]|\*\*)(?<inner>[^\n]{1,200}?)\k<mark>(?![a-z0-9])/iy;
const REST_OF_LINE = /[^\n]*/y;
const CLAUSE_END = /(?<=\w{3})\.(?: |$)|[,;] |。|,(?=[\u3000-\u9fff])| (?:and|but|if|so|und|et|y) | \| /;
const FIELD_END = /(?<=\w{4})\. +(?=[A-Z])|(?<=\d)[,;] |。| \|(?: |$)/;
const LIST_LINES = /(?:\s{0,8}\n[ \t]{0,8}(?:(?:[-*]|\d{1,2}[.)]) [^\n]+|[a-z0-9 -]{3,200}(?=\n|$))){1,48}/y;

/** A word that no dictionary has: it holds a digit or a symbol. */
const ODD_WORD = /^(?=.{4})(?:.*(?:[a-z]\d|\d[a-z]|\d{4}|\w[@#$%^&*!+_]+\w)|[@#$%^&!]\w)/i;
const NEXT_WORD = /[*_]{0,2} {0,4}(?<value>[!-~]{4,200})/y;
const VALUE_FIRST =
  /(?<![^\s])(?<value>\S{4,64}) (?:is|was|as|ist) (?:the|my|our|your|das|mein) (?:[\w-]+ ){0,2}$/i;

/** How far from a label its value is looked for; a bound that keeps the search linear. */
const WINDOW = 300;

/** Passwords and phrases as people write them down. */
export function* findPasswords(text: string): Generator<SensitiveSpan> {
  let covered = 0;
  for (const match of text.matchAll(LABEL)) {
    if (match.index < covered) continue;
    const end = match.index + match[0].length;
    const span = valueAfter(text, end) ?? valueBefore(text, match.index);
    const list = match.groups?.recovery ? listAfter(text, end) : undefined;
    if (span) yield span;
    if (list) yield list;
    covered = Math.max(span?.end ?? 0, list?.end ?? 0);
  }
}

function valueAfter(text: string, labelEnd: number): SensitiveSpan | undefined {
  const link = matchAt(LINK, text, labelEnd);
  if (!link) return adjacentValue(text, labelEnd);
  const { qualifier = '', verb } = link.groups ?? {};
  const afterLink = labelEnd + link[0].length;
  const padded = afterLink + (matchAt(PADDING, text, afterLink)?.[0].length ?? 0);
  const lineBreak = matchAt(NEXT_LINE, text, padded)?.[0].length ?? 0;
  const start = padded + lineBreak;
  if (!QUALIFIER.test(qualifier)) {
    // In "password manager: Bitwarden" the label is not what the sign belongs to.
    return adjacentValue(text, labelEnd) ?? oddWordAt(text, start - 1);
  }
  return valueAt(text, start, verb && !lineBreak ? CLAUSE_END : FIELD_END) ?? adjacentValue(text, labelEnd);
}

function valueAt(text: string, start: number, ending: RegExp): SensitiveSpan | undefined {
  const quoted = quotedAt(text, start);
  if (quoted) return quoted;
  const [line = ''] = text.slice(start, start + WINDOW).split('\n', 1);
  if (line.startsWith(PLACEHOLDER) || /^#+ /.test(line)) return undefined;
  const stop = line.search(ending);
  const clause = (stop < 0 ? line : line.slice(0, stop)).trimEnd();
  if (isProse(clause)) {
    const odd = [...clause.matchAll(/\S+/g)].find(
      ([word]) => ODD_WORD.test(word) && !/^\d+\W?$|^\[|:\/\//.test(word),
    );
    return odd && secret(start + odd.index, odd[0].length, 'password');
  }
  const [first = ''] = clause.split(' ', 1);
  if (ODD_WORD.test(first) && isProse(clause.slice(first.length))) {
    if (first.length < WINDOW) return secret(start, first.length, 'password');
  }
  const whole = stop < 0 ? (matchAt(REST_OF_LINE, text, start)?.[0].trimEnd() ?? '') : clause;
  return secret(start, whole.length, 'password');
}

/** With no sign or verb: `password hunter2`, `password "two words"`, or a heading above a lone word. */
function adjacentValue(text: string, labelEnd: number): SensitiveSpan | undefined {
  const lineBreak = matchAt(NEXT_LINE, text, labelEnd);
  if (!lineBreak) {
    return (text[labelEnd] === ' ' ? quotedAt(text, labelEnd + 1) : undefined) ?? oddWordAt(text, labelEnd);
  }
  const start = labelEnd + lineBreak[0].length;
  const [line = ''] = text.slice(start, start + WINDOW).split('\n', 1);
  const lone = /^\S+ *$|^[a-z]+(?: [a-z]+){2,7} *$/.test(line);
  return lone ? valueAt(text, start, FIELD_END) : oddWordAt(text, start);
}

function quotedAt(text: string, start: number): SensitiveSpan | undefined {
  const { mark, inner } = matchAt(QUOTED, text, start)?.groups ?? {};
  return mark && inner ? secret(start + mark.length, inner.length, 'password') : undefined;
}

function oddWordAt(text: string, position: number): SensitiveSpan | undefined {
  const match = matchAt(NEXT_WORD, text, position);
  const word = match?.groups?.value ?? '';
  if (!match || !ODD_WORD.test(word) || /^[-\]/.,)(_]|^\[redacted\]|^(?:19|20)\d\d\W?$/.test(word))
    return undefined;
  return secretOf(match, 'password');
}

/** "hunter2 is the wifi password". */
function valueBefore(text: string, labelStart: number): SensitiveSpan | undefined {
  const from = Math.max(0, labelStart - 100);
  const match = VALUE_FIRST.exec(text.slice(from, labelStart));
  const word = match?.groups?.value ?? '';
  if (!match || word.includes(PLACEHOLDER) || !(ODD_WORD.test(word) || /^["`]/.test(word))) return undefined;
  return secret(from + match.index, word.length, 'password');
}

/** Recovery words and codes on the label's line, and on the lines beneath it. */
function listAfter(text: string, labelEnd: number): SensitiveSpan | undefined {
  const lead = /^[^\n.]{0,60}?(?::|\n| is | are )[*_]{0,2}\s{0,8}(?:```\w*\s{1,8})?/.exec(
    text.slice(labelEnd, labelEnd + WINDOW),
  );
  if (!lead) return undefined;
  const start = labelEnd + lead[0].length;
  const [line = ''] = text.slice(start, start + 2 * WINDOW).split(/\n|(?<=[a-z])\. (?=[A-Z])/, 1);
  if (line.includes(PLACEHOLDER) || /^#+ /.test(line) || isProse(line)) return undefined;
  const more = matchAt(LIST_LINES, text, start + line.length)?.[0] ?? '';
  return secret(start, (line + more).trimEnd().length, 'recovery phrase');
}
