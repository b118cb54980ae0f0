import { ACCOUNT, CODE, COPULA } from './labels.ts';
import { digitsOf, matchAt, secret, secretOf, type SensitiveSpan } from './span.ts';

const LABEL = new RegExp(`(?:(?<code>${CODE})|${ACCOUNT})(?![a-zà-ÿ])`, 'gi');
const MARKS = '[\\s*_`"\':=|#>.(→-]{0,12}';
const LABELLED_NUMBER = new RegExp(
  `(?:(?:[^\\n.!?。]{0,50}?(?:${COPULA}|[:=]| - )| (?:for|to|of|on|at)\\b[^\\n.!?\\d]{0,30}?| to)(?: now| still)?)??` +
    `${MARKS}(?<value>(?:[a-z]{2} \\d\\d |[a-z#*]{0,4})\\d(?:[ ./-]?\\d|[a-z#]){2,40}(?: [A-Z0-9]{2,4}\\b){0,8})(?![\\d%])`,
  'iy',
);

const DIGIT_RUN = /(?<![\w]|\d[.,])\d(?:[ .-]{0,3}\d){12,}/g;
/** An expiry date and a security code, in the few characters after a card's number. */
const CARD_TAIL =
  /^(?:[^\d\n]{1,20}\d\d? ?\/ ?(?:20)?\d\d\b(?:[^\d\n]{1,12}\d{3,4}\b)?|[ ,/|(]{1,3}\d{3}\b(?! \w))/;
const IBAN = /\b[A-Z]{2}\d\d(?:[ -]?[A-Z0-9]){11,30}/gi;
const SOCIAL_SECURITY = /(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])/g;

/** Card, account and identity numbers, PINs and door codes. */
export function* findNumbers(text: string): Generator<SensitiveSpan> {
  for (const label of text.matchAll(LABEL)) {
    const match = matchAt(LABELLED_NUMBER, text, label.index + label[0].length);
    if (!match) continue;
    const value = (match.groups?.value ?? '').replace(/ [A-Z]?[a-z].*/, '');
    const isCode = label.groups?.code !== undefined;
    if (digitsOf(value).length < (isCode ? 3 : 6) || (isCode && /^\d+\.\d+$/.test(value))) continue;
    yield secret(secretOf(match, '').start, value.length, isCode ? 'code' : 'account number');
  }
  for (const run of text.matchAll(DIGIT_RUN)) yield* findCards(text, run);
  for (const match of text.matchAll(IBAN)) {
    const length = ibanLength(match[0]);
    if (length > 0) yield secret(match.index, length, 'IBAN');
  }
  for (const match of text.matchAll(SOCIAL_SECURITY)) yield secretOf(match, 'social security number');
}

/** A run of digits may hold a card between other numbers, so each group is tried as its start. */
function* findCards(text: string, run: RegExpExecArray): Generator<SensitiveSpan> {
  const groups = [...run[0].matchAll(/\d+/g)];
  for (const [position, first] of groups.entries()) {
    if (first[0].length !== 4 && first[0].length < 13) continue;
    const start = run.index + first.index;
    let digits = '';
    let years = true;
    for (const group of groups.slice(position, position + 5)) {
      digits += group[0];
      years &&= /^(?:19|20)\d\d$/.test(group[0]);
      if (digits.length > 19) break;
      if (years || !isCardNumber(digits)) continue;
      const end = run.index + group.index + group[0].length;
      const tail = CARD_TAIL.exec(text.slice(end, end + 50))?.[0] ?? '';
      yield secret(start, end - start + tail.length, 'card number');
    }
  }
}

function isCardNumber(digits: string): boolean {
  if (!/^(?:[2-6]\d{13,18}|4\d{12})$/.test(digits)) return false;
  let luhnSum = 0;
  for (let place = 0; place < digits.length; place++) {
    const weighted = Number(digits[digits.length - 1 - place]) * (1 + (place % 2));
    luhnSum += weighted > 9 ? weighted - 9 : weighted;
  }
  return luhnSum % 10 === 0;
}

/** The length of the longest prefix that ends a word and passes the mod 97 check, or 0. */
function ibanLength(candidate: string): number {
  const ends = [...candidate.matchAll(/[a-z0-9]+/gi)].map((word) => word.index + word[0].length);
  const end = ends.findLast((length) => {
    const compact = candidate.slice(0, length).replace(/[ -]/g, '');
    if (compact.length < 15 || digitsOf(compact).length < 10) return false;
    const moved = compact.slice(4) + compact.slice(0, 4);
    return BigInt(moved.replace(/[a-z]/gi, (letter) => String(parseInt(letter, 36)))) % 97n === 1n;
  });
  return end ?? 0;
}
