import { countrySpecs } from 'ibantools';
import { type Cue, is } from './lexicon.ts';
import { joins } from './prose.ts';
import { digitsOf, isTimetable, matchAt, matchesOf, secret, secretOf, type SensitiveSpan } from './span.ts';

/** Capitals and digits in groups, or one word, within a few words of its label. */
const LABELLED_NUMBER =
  /(?<gap>[^\d[。]{0,60}?)(?<![\w$€£])(?<value>(?:[A-Z]{1,2}[ -]|[A-Za-z]{1,6})?\d[A-Za-z\d]{0,30}(?:[ ./-](?:[A-Z] |[A-Z]{0,4})\d[A-Z\d]{0,20}){0,9}(?:[ -][A-Z]{1,2}(?![\w']| [a-z]))?)(?![\w%@]|,\d{3}| ?[€$£])/y;
const DATE_OR_AMOUNT =
  /^(?:\d\d?[./-]\d\d?[./-](?:19|20)\d\d|\d{4}-\d\d(?:-\d\d|\d\d)?|[\d ]+\.\d\d|\d{1,3}(?:[ .]000)+)$/;
/** These also stand before sums of money, and in sentences such as "they account for". */
const LOOSE_LABEL = /^(?:accounts?|checking|savings|konto|routing|sin|nie|cf)$/i;

/** Any group of digits may start a card, so the groups after it are only looked at. */
const CARD_START = /(?<!\w|\d\.)(?=(?<groups>\d{4}(?:[\s.-]{1,3}\d{1,7}(?!\d)){2,4}|\d{13,19}(?!\d)))\d+/g;
/** An expiry date and a security code, in the few characters after a card's number. */
const CARD_TAIL =
  /^(?:[^\d\n]{1,20}\d\d? ?\/ ?(?:20)?\d\d\b(?:[^\d\n]{1,12}\d{3,4}\b)?|[ ,/|(]{1,3}\d{3}\b(?! \w))/;
const IBAN_START = /\b(?<country>[A-Z]{2})\d\d(?=(?<rest>(?:[\s-]{0,2}[A-Z0-9]){11,31}))/gi;
/** Identity numbers whose form gives them away. */
const IDENTITY_SHAPES = [
  /\d{3}-\d\d-\d{4}/, // United States
  /[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]/, // United Kingdom
  /[12] \d\d [01]\d \d[\dAB] \d{3} \d{3}(?: \d\d)?/, // France
  /(?:\d{8}|[XYZ]-?\d{7})-?[A-HJ-NP-TV-Z]/, // Spain
  /[A-Z]{6} ?\d\d[A-EHLMPRST]\d\d ?[A-Z]\d{3}[A-Z]/, // Italy
  /756\.\d{4}\.\d{4}\.\d\d/, // Switzerland
  /[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]/, // China
];
const IDENTITY = new RegExp(
  `\\b(?=[A-Z\\d][A-Z\\d -])(?<![/-])(?:${IDENTITY_SHAPES.map(({ source }) => source).join('|')})(?![\\w-])`,
  'g',
);

/** Card, account and identity numbers. */
export function* findNumbers(text: string, cues: Cue[]): Generator<SensitiveSpan> {
  if (!/\d\D{0,8}\d/.test(text)) return;
  for (const cue of cues) {
    const span = is(cue, 'identity') && numberAfter(text, cue);
    if (span) yield span;
  }
  yield* findCards(text);
  yield* findIbans(text);
  for (const match of matchesOf(IDENTITY, text)) yield secretOf(match, 'identity number');
}

function numberAfter(text: string, { start, end }: Cue): SensitiveSpan | undefined {
  const match = matchAt(LABELLED_NUMBER, text, end);
  const { gap = '', value = '' } = match?.groups ?? {};
  const { length } = digitsOf(value);
  if (!match || length < (/[A-Z]/.test(value) && value.length >= 8 ? 2 : 6) || DATE_OR_AMOUNT.test(value))
    return undefined;
  const isLoose = LOOSE_LABEL.test(text.slice(start, end));
  // A sign may be left out before so long a number: "passport of Ines X1234567".
  const isJoined = isLoose
    ? /^\W{0,2}[:#]\W*$/.test(gap) || (length >= 8 && joins(gap))
    : joins(gap) || joins(`${gap}:`);
  return isJoined ? secretOf(match, 'account or identity number') : undefined;
}

function* findCards(text: string): Generator<SensitiveSpan> {
  for (const { index: start, groups } of matchesOf(CARD_START, text)) {
    const candidate = groups?.groups ?? '';
    // A row of years, or a column of figures, passes the check digit one time in ten.
    if (/^(?:(?:19|20)\d\d\D+){3}|\n.*\n.*\n/.test(candidate) || isTimetable(candidate)) continue;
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
