import { countrySpecs } from 'ibantools';
import { ACCOUNT, CODE, COPULA } from './labels.ts';
import { digitsOf, matchAt, matchesOf, secret, secretOf, type SensitiveSpan } from './span.ts';

const LABEL = new RegExp(`(?:(?<code>${CODE})|${ACCOUNT})(?![a-zà-ÿ])`, 'gi');
const MARKS = '[\\s*_`"\':=|#>.(→-]{0,12}';
const LABELLED_NUMBER = new RegExp(
  `(?:(?:[^\\n.!?。[]{0,50}?(?:${COPULA}|[:=]| - )| (?:for|to|of|on|at)\\b[^\\n.!?\\d[]{0,30}?| to)(?: now| still)?)??` +
    `${MARKS}(?<value>(?:[a-z]{2} \\d\\d |[a-z#*]{0,4})\\d(?:[ ./-]?\\d|[a-z#]){2,40}(?: [A-Z0-9]{2,4}\\b){0,8})(?![\\d%])`,
  'iy',
);

const DIGIT_WORD = '(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)';
/** A code that has no digits: `one two three four` or `ABCD`. */
const SPELLED_CODE = new RegExp(
  `(?: is|:)[* ]{1,4}(?<value>${DIGIT_WORD}(?:[ ,-]{1,2}${DIGIT_WORD}){2,11}|[A-Z#*]{4,12})\\b`,
  'y',
);
const CODE_FIRST = /\b(?<value>\d{4,8}[#*]?) (?:is|as) (?:the|my|our|your) (?:[\w-]+ )?$/;

/** Any group of digits may start a card, so the groups after it are only looked at. */
const CARD_START = /(?<!\w|\d\.)(?=(?<groups>\d{4}(?:[\s.-]{1,3}\d{1,7}(?!\d)){2,4}|\d{13,19}(?!\d)))\d+/g;
/** An expiry date and a security code, in the few characters after a card's number. */
const CARD_TAIL =
  /^(?:[^\d\n]{1,20}\d\d? ?\/ ?(?:20)?\d\d\b(?:[^\d\n]{1,12}\d{3,4}\b)?|[ ,/|(]{1,3}\d{3}\b(?! \w))/;
const IBAN_START = /\b(?<country>[A-Z]{2})\d\d(?=(?<rest>(?:[\s-]{0,2}[A-Z0-9]){11,31}))/gi;
const SOCIAL_SECURITY = /(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])/g;

/** Card, account and identity numbers, PINs and door codes. */
export function* findNumbers(text: string): Generator<SensitiveSpan> {
  for (const label of matchesOf(LABEL, text)) {
    const isCode = label.groups?.code !== undefined;
    const span =
      numberAfter(text, label.index + label[0].length, isCode) ??
      (isCode ? otherCode(text, label) : undefined);
    if (span) yield span;
  }
  yield* findCards(text);
  yield* findIbans(text);
  for (const match of matchesOf(SOCIAL_SECURITY, text)) yield secretOf(match, 'social security number');
}

function numberAfter(text: string, labelEnd: number, isCode: boolean): SensitiveSpan | undefined {
  const match = matchAt(LABELLED_NUMBER, text, labelEnd);
  if (!match) return undefined;
  // The pattern ignores case, so its trailing groups of capitals may have taken in a short word.
  const value = (match.groups?.value ?? '').replace(/ [A-Z]?[a-z].*/, '');
  if (digitsOf(value).length < (isCode ? 3 : 6) || (isCode && /^\d\.\d+$/.test(value))) return undefined;
  const span = secretOf(match, isCode ? 'code' : 'account number');
  return { ...span, end: span.start + value.length };
}

function otherCode(text: string, label: RegExpExecArray): SensitiveSpan | undefined {
  const spelled = matchAt(SPELLED_CODE, text, label.index + label[0].length);
  if (spelled) return secretOf(spelled, 'code');
  const from = Math.max(0, label.index - 50);
  const first = CODE_FIRST.exec(text.slice(from, label.index));
  return first ? secret(from + first.index, first.groups?.value?.length ?? 0, 'code') : undefined;
}

function* findCards(text: string): Generator<SensitiveSpan> {
  for (const { index: start, groups } of matchesOf(CARD_START, text)) {
    const candidate = groups?.groups ?? '';
    // A row of years, or a column of figures, passes the check digit one time in ten.
    if (/^(?:(?:19|20)\d\d\D+){3}|\n.*\n.*\n/.test(candidate)) continue;
    for (const group of candidate.matchAll(/\d+/g)) {
      const length = group.index + group[0].length;
      if (!isCardNumber(digitsOf(candidate.slice(0, length)))) continue;
      const tail = CARD_TAIL.exec(text.slice(start + length, start + length + 50))?.[0] ?? '';
      yield secret(start, length + tail.length, 'card number');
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

/** Goes by the country's format and not the check digits: one wrong digit still gives an account away. */
function* findIbans(text: string): Generator<SensitiveSpan> {
  for (const { index: start, groups } of matchesOf(IBAN_START, text)) {
    const { chars, bban_regexp: format } = countrySpecs[groups?.country?.toUpperCase() ?? ''] ?? {};
    if (!chars || !format) continue;
    const characters = [...(groups?.rest ?? '').matchAll(/\w/g)].slice(0, chars - 4);
    const account = characters.map(([character]) => character.toUpperCase()).join('');
    const length = 4 + (characters.at(-1)?.index ?? 0) + 1;
    const fits = account.length === chars - 4 && !/\w/.test(text[start + length] ?? '');
    if (fits && digitsOf(account).length >= 8 && new RegExp(format).test(account))
      yield secret(start, length, 'IBAN');
  }
}
