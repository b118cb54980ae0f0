import { anyOf, type Cue, cuesIn, is, mentions, type Role } from './lexicon.ts';
import { addsNothing, endsInLink, joins, type Statement } from './prose.ts';
import { matchesOf, secret, type SensitiveSpan } from './span.ts';

/** `4821`, `48 21`, `11-42-07`, `#4821*`, `A1234`, `45B12` and `L20-R40-L10`. */
const FIGURES =
  /(?<![\w#+/@%&]|\w[.-]|\d[,:])(?:[#*](?<!\*\*))?[A-Z]{0,2}\d(?:\d|[A-Z]{1,2}(?![a-z])|(?:[ ./]| ?- ?|, (?=\d\d?\b)(?<!\d{3}, ))[LR]?\d){1,24}(?:#|\*(?!\*))?(?![\w@]|[.,:/-]\d)/g;
const SPELLED = new RegExp(
  `${anyOf('digit')}(?:[ ,-]{0,2}${anyOf('digit')}){3,11}|(?<=(?: is|:)[* ]{1,4})[A-Z#*]{4,12}(?=\\.?$)`,
  'g',
);

const DATE_OR_DECIMAL = /^(?:\d\d?[./]\d\d?[./](?:19|20)\d\d|\d{4}-\d\d-\d\d|\d+\.\d+|\d\d?\/\d+)$/;
const RANGE = /^\d{4} ?- ?\d{4}$|^(?:19|20)\d\d-\d\d$|^\d\d?\.\d\d ?-/;
const TIME = /^[01]?\d[ .]?[0-5]\d ?[ap]m\b/i;
const YEAR = /^(?:1[5-9]|20)\d\d$/;
const EMERGENCY = /^(?:11\d|999|911|000|116 ?\d{3})$/;
const COUNTED = new RegExp(`(?:${anyOf('counter')} ?|[$€£¥§] ?)$`, 'i');
const MEASURED = new RegExp(`^ ?(?:${anyOf('unit')}(?!')|[%€$£°]|(?:to|bis|x) \\d{3})`, 'i');
const ENDS_CLAUSE = /^[*_`"']{0,3}(?:\s*$|[.,;!)、。]| ?[(|/+#-]| (?:and|then|und|dann|et|puis|y|e|poi) )/;
const CLAUSE_START = /^.*(?:[,;:(、|]|\d | and | und | et | y | e )/s;
const LEADS_ON = new RegExp(`^[*_\`"']{0,2} ?(?:${anyOf('copula', 'qualifier')}|as |[=:(→-])`, 'i');

const GOES_ON = new RegExp(
  `^ ?(?:${anyOf('filler', 'qualifier', 'counter', 'copula')}|[\\u4e00-\\u9fff])`,
  'i',
);
const BY_MEANS_OF = new RegExp(`${anyOf('instrument')} ?(?:${anyOf('filler')} )?$`, 'i');

/** As in "a Yale 6160". */
const MAKE = /\S \p{Lu}[\p{L}-]+ $/u;

const NAMES: Role[] = ['pin', 'password', 'code'];
const LOCKS: Role[] = ['lock', 'safe'];
const THINGS: Role[] = [...LOCKS, 'door'];
const REACH = 100;

/** A number with the words around it. */
interface Place {
  value: string;
  digits: number;
  before: string;
  after: string;
  cues: Cue[];
  statement: Statement;
}

/** PINs, and the codes of doors, alarms, locks and safes. */
export function* findCodes(statement: Statement): Generator<SensitiveSpan> {
  const { text, earlier, start } = statement;
  const spelled = mentions(statement.cues, 'pin', 'code') ? matchesOf(SPELLED, text) : [];
  for (const { 0: value, index } of [...matchesOf(FIGURES, text), ...spelled]) {
    const digits = /\d/.test(value) ? value.replace(/[^\dA-D]/g, '').length : undefined;
    if (digits !== undefined && (digits < 3 || digits > 12)) continue;
    const own = text.slice(Math.max(0, index - REACH), index);
    const after = text.slice(index + value.length, index + value.length + REACH);
    if (
      DATE_OR_DECIMAL.test(value) ||
      MEASURED.test(after) ||
      TIME.test(value + after) ||
      /:\/\/\S*$/.test(own)
    )
      continue;
    // A value that stands by itself belongs to the line or the question before it.
    const standsAlone =
      own.length < 16 && ENDS_CLAUSE.test(after) && cuesIn(own).length === 0 && addsNothing(own);
    const before = standsAlone ? `${earlier.text.replace(/[.:?。]$/, '')}: ${own}` : own;
    const place = { value, digits: digits ?? 4, before, after, cues: cuesIn(before), statement };
    if (digits === undefined ? isSpelledCode(place) : isCode(place))
      yield secret(start + index, value.length, 'code');
  }
}

function isSpelledCode({ before, cues }: Place): boolean {
  const name = cues.findLast((cue) => is(cue, 'pin', 'code'));
  const isSure = is(name, 'pin') || mentions(cues, ...THINGS);
  return isSure && name !== undefined && joins(before.slice(name.end));
}

function isCode(place: Place): boolean {
  const { before, cues } = place;
  const last = cues.at(-1);
  const gap = before.slice(last?.end);
  if (is(last, 'harmless', 'publicLine') && (gap.length < 12 || joins(gap))) return false;
  if (COUNTED.test(gap.slice(-16))) return false;
  return (
    isNamed(place) ||
    (!RANGE.test(place.value) &&
      [isOfLock, isTypedIn, isInPassing, isNamedAfter, isListed].some((rule) => rule(place)))
  );
}

/** "1200 residents" is a quantity, and "4821 at the gate" is not. */
const countsNothing = (after: string): boolean =>
  ENDS_CLAUSE.test(after) || GOES_ON.test(after) || (cuesIn(after)[0]?.start ?? Infinity) <= 1;

function isAbout({ cues, after, statement }: Place, roles: Role[]): boolean {
  return mentions([...statement.title.cues, ...statement.earlier.cues, ...cues, ...cuesIn(after)], ...roles);
}

/** "PIN 4821", "the code for the shed is 4821". */
function isNamed(place: Place): boolean {
  const { value, digits, before, after, cues } = place;
  const name = cues.findLast((cue) => is(cue, ...NAMES));
  if (!name) return false;
  const gap = before.slice(name.end);
  const isJoined = joins(gap);
  const namesThing = mentions(cues, ...THINGS, 'personal');
  if (is(name, 'pin') || namesThing) {
    const isLikely = digits >= 4 && digits <= 8 && !YEAR.test(value) && !RANGE.test(value);
    return (
      isJoined ||
      (gap.length <= 60 &&
        digits <= 8 &&
        (endsInLink(gap) ? digits >= 4 && ENDS_CLAUSE.test(after) : isLikely))
    );
  }
  if (!isJoined || (digits < 4 && !value.includes('-') && !isAbout(place, LOCKS))) return false;
  return is(name, 'password') || endsInLink(gap) || !YEAR.test(value) || isAbout(place, THINGS);
}

/** "Front door: 4821", "the bike lock is 482". */
function isOfLock({ value, digits, before, after, cues }: Place): boolean {
  const thing = cues.findLast((cue) => is(cue, ...THINGS, 'personal'));
  if (!thing || digits > 8 || EMERGENCY.test(value)) return false;
  const gap = before.slice(thing.end);
  const isLock = mentions(cues, ...LOCKS);
  const isLinked = endsInLink(gap);
  const isLast = /^\.?$/.test(after);
  if (
    digits < (isLock && (isLinked || isLast) ? 3 : 4) ||
    (!isLinked && YEAR.test(value) && before.length > 24)
  )
    return false;
  // One word may say which it is, as in "Garage side: 4821", but then a year is a year.
  const isTold =
    !is(thing, 'personal') && !YEAR.test(value) && digits >= 4 && /^ ?\p{L}{1,12} ?[:=→] ?$/u.test(gap);
  return (
    (joins(gap) || isTold) &&
    (ENDS_CLAUSE.test(after) || (isLinked && (isLock || countsNothing(after))) || /[#*]/.test(value))
  );
}

/** "To disarm the alarm type 4821", "am Tor 4821 eingeben", "4821 opens the gate". */
function isTypedIn(place: Place): boolean {
  const { value, digits, before, after, cues } = place;
  if (digits < 4 || digits > 8 || EMERGENCY.test(value)) return false;
  const verb = cues.findLast((cue) => is(cue, 'opener'));
  const verbAfter = cuesIn(after).find((cue) => is(cue, 'opener'));
  const verbs = [
    verb && addsNothing(before.slice(verb.end)) ? verb : [],
    verbAfter && addsNothing(after.slice(0, verbAfter.start)) ? verbAfter : [],
  ].flat();
  if (verbs.length === 0 || !countsNothing(after)) return false;
  return isAbout(place, [...THINGS, 'pin']) || (mentions(verbs, 'typing') && !YEAR.test(value));
}

/** A number beside a lock or a code, or beside something that is opened, is a code unless the words say what else it is. */
function isInPassing({ value, digits, before, after, cues }: Place): boolean {
  if (digits < 4 || digits > 8 || YEAR.test(value) || EMERGENCY.test(value)) return false;
  const all = [...cues, ...cuesIn(after)];
  if (mentions(all, 'harmless') || /[A-Z]{2}$/.test(value)) return false;
  const isOpened = mentions(all, 'door', 'personal') && mentions(all, 'opener');
  const isBare = countsNothing(after) && !MAKE.test(before.slice(cues.at(-1)?.end));
  const isByName = /\d{4}/.test(value) && mentions(all, 'pin', 'code');
  if (isBare && (isOpened || isByName || mentions(all, ...LOCKS))) return true;
  const isAside = before.endsWith('(') && after.startsWith(')');
  return (isOpened || mentions(all, ...THINGS)) && (isAside || BY_MEANS_OF.test(before));
}

/** "4821 is the door code", "4821 - gate". */
function isNamedAfter({ value, digits, before, after }: Place): boolean {
  if (digits < 4 || digits > 8 || !LEADS_ON.test(after)) return false;
  const [clause = ''] = after.split(/[,;\d]/, 1);
  const cues = cuesIn(clause.slice(0, 50));
  if (mentions(cues, 'harmless')) return false;
  if (mentions(cues, ...NAMES)) return !YEAR.test(value) || addsNothing(before);
  const thing = cues.findLast((cue) => is(cue, ...THINGS));
  const endsWithThing = thing !== undefined && thing.end < 32 && addsNothing(clause.slice(thing.end));
  return (
    endsWithThing &&
    !YEAR.test(value) &&
    !/^0[5-9][0-5][05]$/.test(value) &&
    addsNothing(before.replace(CLAUSE_START, ''))
  );
}

/** An item under "Codes" or "PINs". */
function isListed({ value, digits, before, after, statement: { title, text } }: Place): boolean {
  if (digits > 8 || text.length > 80 || EMERGENCY.test(value) || mentions(title.cues, 'harmless'))
    return false;
  // A title that gives its own value heads no list of them.
  const isUnderNames = mentions(title.cues, ...NAMES) && !/: *[^\s*_]/.test(title.text);
  if (!isUnderNames && (!mentions(title.cues, ...LOCKS) || YEAR.test(value) || digits < 4)) return false;
  const isFirst = !/\p{L}/u.test(before);
  const isField = endsInLink(before) || (digits >= 4 && before.length < 30 && !before.includes(':'));
  return isFirst ? digits >= 4 : isField && ENDS_CLAUSE.test(after);
}
