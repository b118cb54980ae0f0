import { fold } from './words.ts';

const LOCALES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'zh'];
const YEAR = '(?<year>(?:19|20)\\d\\d)';
const NAME = '(?<name>\\p{L}{3,10})\\.?';
/** `01/02/2026` is left alone, since it could be either of two days. */
const FORMS = [
  `${YEAR}(?<sign>[-_./ ]?)(?<month>[01]\\d)\\k<sign>(?<day>[0-3]\\d)(?:\\d{4}|\\d{6})?`,
  `${YEAR} ?[年-] ?(?<month>\\d\\d?) ?[月-] ?(?<day>\\d\\d?)`,
  `(?<day>\\d\\d?)\\. ?(?<month>\\d\\d?)\\. ?${YEAR}`,
  `(?<day>1[3-9]|[23]\\d)[-/](?<month>\\d\\d?)[-/]${YEAR}`,
  `(?<month>\\d\\d?)[-/](?<day>1[3-9]|[23]\\d)[-/]${YEAR}`,
  `(?<day>\\d\\d?)(?:\\.|st|nd|rd|th|er)?[ _-](?:de |of )?${NAME},?[ _-](?:de )?${YEAR}`,
  `${NAME}[ _-](?<day>\\d\\d?)(?:st|nd|rd|th)?,?[ _-]${YEAR}`,
].map((form) => new RegExp(`(?<!\\d)${form}(?!\\d)`, 'u'));

let monthNames: string[][] | undefined;

/** Each month's names, folded. Made on first use, since loading the locales takes a while. */
function months(): string[][] {
  if (monthNames) return monthNames;
  const formats = LOCALES.map(
    (locale) => new Intl.DateTimeFormat(locale, { month: 'long', timeZone: 'UTC' }),
  );
  return (monthNames = Array.from({ length: 12 }, (_, month) => [
    ...new Set(formats.map((format) => fold(format.format(Date.UTC(2001, month))))),
    `${month + 1}月`,
  ]));
}

/** The first whole date in a name, a heading or a property, as `YYYY-MM-DD`. */
export function dateIn(text: string): string | undefined {
  if (!/(?:19|20)\d\d/.test(text)) return undefined;
  for (const form of FORMS) {
    const { year, month, name, day } = form.exec(fold(text))?.groups ?? {};
    const number = name
      ? months().findIndex((names) => names.some((each) => each.startsWith(name))) + 1
      : Number(month);
    const date = new Date(Date.UTC(Number(year), number - 1, Number(day)));
    if (date.getUTCMonth() === number - 1) return date.toISOString().slice(0, 10);
  }
  return undefined;
}

/** The words by which a question may name a date's month and year. */
export function wordsForDate(date: string): string {
  return [date.slice(0, 4), ...months()[Number(date.slice(5, 7)) - 1]!].join(' ');
}

/** The month, from 1, that a folded question asks about, as in "in March". */
export function monthAsked(question: string): { month?: number; word?: string } {
  const [, word, chinese] =
    /\b(?:in|during|im|en|au mois de|a|nel mese di|em) (\p{L}{3,10})|((?:\d\d?|十?[一二三四五六七八九]|十)月)/u.exec(
      question,
    ) ?? [];
  const named = word ?? chinese;
  const month = named && months().findIndex((names) => names.includes(named)) + 1;
  return month ? { month, word: named } : {};
}
