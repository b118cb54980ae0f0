import { anyOf, cuesIn, is, mentions } from './lexicon.ts';
import { addsNothing, endsInLink, isRemark, joins, type Statement } from './prose.ts';
import { matchesOf, PLACEHOLDER, secret, secretOf, type SensitiveSpan } from './span.ts';

/** A run of visible ASCII and accented letters, without the marks around it. */
export const WORD =
  /(?<![\wÀ-ɏ!#$%&+./@\\^~=?-])[\wÀ-ɏ#$@!][\wÀ-ɏ!#$%&*+./@\\^~=?-]{2,62}[\wÀ-ɏ!#$%&+@?](?![\wÀ-ɏ]|:\/)/g;
const MIXED = /^(?=.{6})(?=.*\p{Ll}.*\p{Ll})(?=.*(?:\d|\w[!#$%&*@^]+\w))/u;
/** Addresses, paths, file names, versions, quantities and the names of standards and devices. */
const ORDINARY =
  /[/\\=]|%20|\dx\d|36[05]$|\.[a-z]{2,5}\d?(?:$|#)|\d\.\d|^[$#]|^\d+-?\p{L}+(?:-\p{L}+)*$|^(?:wi-?fi|wlan|wpa|ip|sha|utf|base|oauth|i?phone|ipad|win(?:dows)?|office|fritz|covid)\W?(?:v|box)?-?\d{0,3}\w?$/iu;

export function isPasswordShaped(word: string): boolean {
  return MIXED.test(word) && !ORDINARY.test(word);
}

/** Letters of both cases, digits and a symbol: nothing but a password looks like that. */
export function isStrongPassword(word: string): boolean {
  return (
    word.length >= 8 &&
    isPasswordShaped(word) &&
    [/[A-Z]/, /\d/, /[!#$%&*@^]/].every((kind) => kind.test(word))
  );
}

/** It changes between small letters, capitals and digits more often than any name does. */
const isGenerated = (word: string): boolean =>
  /^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[a-zA-Z\d]{10,}\.?$/.test(word) &&
  word.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g)!.length * 2 > word.length;

/** As routers print their keys. */
const LONG_NUMBER = /(?<![\w/=.-])\d{4}(?:[ -]?\d{4}){3,}(?![\w/])/g;
const AFTER_ADDRESS =
  /@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}[>*`]{0,2}(?<sign> ?[/|:,;] ?| - | {1,8}|\t)(?<value>[^\s|,;。]{4,64}?)(?=[.,;。]?(?:\s|$))/g;
const LONE_VALUE = new RegExp(
  `(?:[:|=/,-] |:|${anyOf('instrument')} )(?<value>[^\\s:]{8,64})(?= ?(?:[|(;]|$))`,
  'gm',
);
const AFTER_NAME = /(?<=[^\s/]) ?\/ ?(?<value>[^\s/]{4,64}?)(?=[.,;。]?(?: \(|$))/g;
const LISTED = /(?<=(?:[:=→]|\s-)[*_]{0,2} ?)(?<value>[^\s:/*@=-][^\s:/@]{3,63})$/g;
const ANSWER = /(?<=[:?=]|\s-|→)[*_]{0,2} ?(?<value>[^\s:?][^:?]{0,80})$/g;

/** Passwords that are known by their shape, or by the address before them. */
export function* findUnlabelled(text: string): Generator<SensitiveSpan> {
  for (const match of matchesOf(AFTER_ADDRESS, text)) {
    const { sign = '', value = '' } = match.groups ?? {};
    const end = match.index + match[0].length;
    const isLoneWord =
      sign.includes('/') &&
      /^\p{Ll}[\p{L}-]+$/u.test(value) &&
      /^\.? *(?:\n|$)/.test(text.slice(end, end + 4));
    if (isPasswordShaped(value) || (isLoneWord && !isRemark(value))) yield secretOf(match, 'password');
  }
  for (const match of matchesOf(LONE_VALUE, text))
    if ([isStrongPassword, isGenerated].some((is) => is(match.groups?.value ?? '')))
      yield secretOf(match, 'password');
}

/** Passwords beside the wifi or a login, and under a heading that says what they are. */
export function* findLogins(statement: Statement): Generator<SensitiveSpan> {
  const { start, text, title, earlier } = statement;
  const isListed = text.length <= 120 && mentions(title.cues, 'password', 'login', 'wifi');
  if (!isListed && !mentions([...earlier.cues, ...statement.cues], 'login', 'wifi')) return;
  if (mentions([...earlier.cues, ...statement.cues], 'wifi'))
    for (const key of matchesOf(LONG_NUMBER, text)) yield shifted(secretOf(key, 'password'), start);
  const pair = [...matchesOf(AFTER_NAME, text.slice(0, 200))].find((match) => isPair(text, match, isListed));
  if (pair) return yield shifted(secretOf(pair, 'password'), start);
  const [field] = isListed && namesPasswords(title.text) ? matchesOf(LISTED, text) : [];
  if (field && !isRemark(field.groups?.value ?? '') && !isNameField(text.slice(0, field.index)))
    return yield shifted(secretOf(field, 'password'), start);
  for (const { 0: word, index } of matchesOf(WORD, text)) {
    if (word.length < 6 || !/[\d!#$%&*@^-]|^\p{Ll}{8}/u.test(word)) continue;
    const own = text.slice(Math.max(0, index - 80), index);
    const after = text.slice(index + word.length, index + word.length + 40);
    const endsClause = /^[*`"']{0,2}(?:$|[.,;。)]| [(|])/.test(after);
    const before = endsClause && !/[\p{L}\d]/u.test(own) ? `${earlier.text.replace(/:$/, '')}: ` : own;
    const isSecret = isPasswordShaped(word)
      ? isShapedSecret(word, before, after, endsClause, isListed)
      : endsClause && isPlainWifiKey(word, before);
    if (isSecret) yield secret(start + index, word.length, 'password');
  }
}

/** "Passwords" and "My passwords", but not "Password rules". */
function namesPasswords(title: string): boolean {
  return mentions(cuesIn(title), 'password') && addsNothing(title);
}

/** What follows "User:" or "the network is called" is a name. */
function isNameField(before: string): boolean {
  const last = cuesIn(before).at(-1);
  return is(last, 'harmless', 'name') && /^\W{0,6}$|^ \p{L}{1,3} $/u.test(before.slice(last?.end));
}

/** "Wifi: HomeNet / sunshine", "Netflix: jo / tulip". */
function isPair(text: string, match: RegExpExecArray, isListed: boolean): boolean {
  const value = match.groups?.value ?? '';
  const [, label = '', name] =
    /^(.*)(?::|\s-|\bis)[* ]{0,4}([^\s/:]{1,64}(?: [^\s/:]{1,20})?)$/.exec(text.slice(0, match.index)) ?? [];
  if (!name || isRemark(value) || /@.+\.|^\d+(?:\.\d+)?[a-z]{1,4}$/i.test(value)) return false;
  const last = cuesIn(label).at(-1);
  const isLogin = isListed || (is(last, 'login', 'wifi') && joins(label.slice(last?.end) + ':'));
  return isLogin && (match[0].startsWith(' /') || isPasswordShaped(value));
}

function isShapedSecret(
  word: string,
  before: string,
  after: string,
  endsClause: boolean,
  isListed: boolean,
): boolean {
  const last = cuesIn(before).at(-1);
  const gap = before.slice(last?.end);
  if (isNameField(before)) return false;
  if (isStrongPassword(word) || (isListed && endsClause)) return true;
  if (is(last, 'wifi', 'login') && (endsClause ? gap.length <= 40 : joins(gap))) return true;
  if (endsClause && mentions(cuesIn(before), 'wifi', 'login') && addsNothing(gap)) return true;
  const next = cuesIn(after).find((cue) => is(cue, 'wifi', 'login'));
  return next !== undefined && addsNothing(before) && addsNothing(after.slice(0, next.start));
}

/** A wifi key has eight characters or more. After "is", a word must be longer than any that describes a network. */
function isPlainWifiKey(word: string, before: string): boolean {
  const cues = cuesIn(before);
  const isPhrase = /^\p{L}+(?:-\p{L}+){2,}$/u.test(word) && !word.split('-').some(isRemark);
  if (isPhrase && word === word.toLowerCase() && mentions(cues, 'wifi')) return true;
  const last = cues.findLast((cue) => !is(cue, 'opener'));
  const gap = before.slice(last?.end);
  if (!last || !/^w|^无/i.test(before.slice(last.start)) || !is(last, 'wifi')) return false;
  if (!addsNothing(gap) || isRemark(word)) return false;
  if (isPhrase || /^\d{8,}$|^[A-Z\d]{10,}$/.test(word)) return true;
  return endsInLink(gap) && /^\p{Ll}+$/u.test(word) && word.length >= (gap.includes(':') ? 8 : 12);
}

/** The answers under "Security questions", and the answer on the line after one. */
export function* findAnswers({ start, text, title, earlier }: Statement): Generator<SensitiveSpan> {
  const followsQuestion =
    mentions(earlier.cues, 'answer') &&
    /^\W{0,4}(?:a|r|answer|antwort|réponse|respuesta|risposta|答案?)\W{0,3}:/i.test(text);
  if (text.length > 120 || text.includes(PLACEHOLDER) || text.startsWith('#')) return;
  if (!followsQuestion && !mentions(title.cues, 'answer')) return;
  const [match] = matchesOf(ANSWER, text);
  if (match) yield shifted(secretOf(match, 'security answer'), start);
  else if (earlier.text.endsWith('?') && !text.endsWith('?'))
    yield secret(start + text.length - text.trimStart().length, text.trimStart().length, 'security answer');
}

function shifted(span: SensitiveSpan, by: number): SensitiveSpan {
  return { ...span, start: span.start + by, end: span.end + by };
}
