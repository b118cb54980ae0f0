import { cuesIn, is } from './lexicon.ts';
import { addsNothing } from './prose.ts';
import { digitsOf, isTimetable, matchesOf, type SensitiveSpan } from './span.ts';

/** Found from the `@` outwards, which is far quicker than trying every word as a mailbox. */
const AT_DOMAIN = /(?:@| ?[[(]at[\])] ?)[\p{L}\d-]{1,63}(?:(?:\.| ?[[(]dot[\])] ?)[\p{L}\d-]{1,63}){1,8}/gu;
const MAILBOX_CHARACTER = /[\p{Script=Latin}\p{Script=Cyrillic}\p{M}\d._%+'\\-]/u;
const NOT_A_DOMAIN = /\.(?:\d[\w-]*|png|jpe?g|svg|webp|x)$/i;

const NUMBER = /(?<![\w+]|\d[.,:])(?:\(?\+ ?|\()?\d(?:(?:\)? ?[./-] ?\(?|\)? {0,2}\(?)\d){6,40}/g;
const PHONE_SHAPES = [
  /^\(?\+ ?[1-9]/,
  /^(?:1[ .-]?)?(?:\([2-9]\d\d\)[ -]?|[2-9]\d\d[.-])\d{3}[ .-]?\d{4}$/,
  /^[2-9]\d\d \d{3}[ -]\d{4}$/,
  /^\(?0(?=(?:\D*\d){8})\d{1,4}\)?(?:[ ./-]{0,3}\d{2,8}){1,5}$/,
  /^(?:8 ?)?\(\d{2,3}\) ?\d{3,5}(?:[ -]\d{2,4}){1,2}$/,
  /^1[3-9]\d[ -]\d{4}[ -]\d{4}$/,
  /^[6-9]\d\d \d\d \d\d \d\d$/,
];
/** American and Chinese numbers without spaces look like any large number, unless they are introduced. */
const UNSPACED_PHONE = /^(?:1?[2-9]\d\d[2-9]\d{6}|1[3-9]\d{9})(?<!000)$/;
const INTRODUCTION = /(?:^|[\n:|(-]|\b(?:on|at))[* ]{0,4}$/;
const NOT_A_PHONE = [
  /^\d\d?[./-]\d\d?[./-](?:\d\d|\d{4})(?:$|[ -])/,
  /^\d{4}[./-]\d\d?[./-]\d\d?(?:$|[ -])/,
  /^(?:1[5-9]|20)\d\d ?[ /-] ?(?:1[5-9]|20)\d\d$/,
  /^[+(]?\d{1,3}\.\d+(?:[ -]+\d+\.\d+)*$/,
  /^0\d{3} ?- ?[0-2]\d[0-5]\d$/,
  /^\+?\d{1,3}(?:[ .]\d{3})?(?:[ .]000){1,4}$/,
];
const PHONE_WORD = new RegExp(
  '(?:\\b(?:(?:tele|cell ?)?phone|t[eé]l(?:[eé]fono?e?|éphone|efonnummer)?|ph|mob(?:ile?)?|cell(?=:)|fax|call|text (?:me|us|him|her)|ring|dial|' +
    "sms|whatsapp|signal(?=:)|reach|handy(?:nummer)?|rufnummer|m[oó]vil|celular|portable|landline|(?:my|his|her|our|their|'s) (?:number|cell))\\b" +
    '|тел|电话|電話|手机|전화)[^\\d\\n]{0,24}$',
  'i',
);
const OTHER_NUMBER_WORD =
  /(?:\b(?:isbn|issn|doi|ean|upc|order|invoice|tracking|version)(?:-1[03])?[^\d\n]{0,10}|[$€£¥/])$/i;

/** Free and service numbers, which no person has: in Europe, North America, Australia and China. */
const SERVICE_NUMBER =
  /^(?:0 ?80[05](?:[ .-]?\d){4,7}|0(?:808|30[03]|33[03]|34[34]|370|84[45]) \d{3} ?\d{3,4}|(?:\+?1[ .-]?)?\(?8(?:00|33|44|55|66|77|88)\)?[ .-]\d{3}[ .-]\d{4}|(?:[89]00|1[38]00)(?: \d{2,3}){2,3}|400[ -]\d{3}[ -]\d{4}|116 ?\d{3})$/;
const MOBILE_NUMBER = /^(?:0|\+\d\d ?)(?:[67]|1[5-7])|^(?:[67]|1[3-9]\d(?:\D?\d){8}|3\d\d(?:\D?\d){7}$)/;

export function* findContacts(text: string): Generator<SensitiveSpan> {
  for (const match of matchesOf(AT_DOMAIN, text)) {
    let start = match.index;
    while (match.index - start < 64 && MAILBOX_CHARACTER.test(text[start - 1] ?? ' ')) start--;
    while (text[start] === "'") start++;
    if (start === match.index || NOT_A_DOMAIN.test(match[0])) continue;
    yield { start, end: match.index + match[0].length, kind: 'contact', label: 'e-mail address' };
  }
  for (const { 0: run, index } of matchesOf(NUMBER, text)) {
    const before = text.slice(Math.max(0, index - 40), index);
    if (OTHER_NUMBER_WORD.test(before) && !PHONE_WORD.test(before)) continue;
    if (isTimetable(run) || !holdsPhoneNumber(run, before) || isPublic(run, before)) continue;
    const start = run.startsWith('(') && !run.includes(')') ? index + 1 : index;
    yield { start, end: index + run.length, kind: 'contact', label: 'phone number' };
  }
}

/** "Police: 020 7946 0000" is public. "Police: ask for Jo, 020 7946 0000" and a mobile number may not be. */
function isPublic(run: string, before: string): boolean {
  if (SERVICE_NUMBER.test(run.replace(/ \(?24(?:\/7)?$/, ''))) return true;
  const line = before.split(/\n|\. /).at(-1) ?? '';
  const service = cuesIn(line).findLast((cue) => is(cue, 'publicLine'));
  if (!service || MOBILE_NUMBER.test(run) || digitsOf(run).length > 13) return false;
  const gap = line.slice(service.end).replace(/\b(?:call|ring|line|t[eé]l\p{L}*)|电话/giu, '');
  return (
    addsNothing(gap.replace(/[()]/g, ' ')) && !/\b(?:at|from|bei|von)\b/i.test(line.slice(0, service.start))
  );
}

/** A neighbouring number can run into a phone number, so the run is also tried without its ends. */
function holdsPhoneNumber(run: string, before: string): boolean {
  if (NOT_A_PHONE.some((shape) => shape.test(run) && !/ .{9}/.test(run.replace(shape, ' ')))) return false;
  if (PHONE_WORD.test(before) || (UNSPACED_PHONE.test(run) && INTRODUCTION.test(before))) return true;
  const candidates = [
    run,
    run.replace(/^\((?!.*\))/, ''),
    run.replace(/ \(?[\d-]{1,5}$/, ''),
    run.replace(/^[\d./-]{1,10} /, ''),
    ...run.split(/ [/-] | {2}|(?<=\d{4}) (?=\(|\d{3}[.-])/),
  ];
  return candidates.some((candidate) => {
    const { length } = digitsOf(candidate);
    if (length < 8 || length > 15 || /^0-\d+-\d+-\d$/.test(candidate)) return false;
    return PHONE_SHAPES.some((shape) => shape.test(candidate));
  });
}
