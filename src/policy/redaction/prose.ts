import { anyOf, cuesIn, wordsFor, type Cue, mentions, type Role } from './lexicon.ts';

const FUNCTION_WORDS = new Set(wordsFor('filler', 'qualifier', 'copula'));
const DESCRIPTIONS = new Set(wordsFor('description'));
const EMPTY_WORDS = new RegExp(`${anyOf('copula', 'filler', 'qualifier')}|'s\\b|\\([^()]{0,30}\\)`, 'gi');
const QUALIFIED = new RegExp(`^[\\s*_]{0,4}(?:${anyOf('filler')} ?)?${anyOf('qualifier')}`, 'i');
const LINK_AT_END = new RegExp(
  `(?:${anyOf('copula')}|'s|[:=|→>\\t?]|\\s-)(?: ?${anyOf('filler')}){0,2}[\\s*_\`"':(]{0,8}$`,
  'i',
);

function wordsOf(clause: string): string[] {
  const all = clause.toLowerCase().split(/\s+/).filter(Boolean);
  return all.map((word) => word.replace(/^[(*_]{1,3}|[.,;:!?)*_]{1,4}$/g, ''));
}

function isKnown(word: string): boolean {
  return FUNCTION_WORDS.has(word) || DESCRIPTIONS.has(word);
}

/** Whether a field holds a remark ("required", "on the fridge") and not a value ("sunshine"). */
export function isRemark(field: string): boolean {
  const all = wordsOf(field);
  return (
    all.every(isKnown) ||
    /^(?:in|on|at|for|with|see|ask|not|im|auf|siehe|dans|sur|voir|en|ver|sul|sulla|vedi)$/.test(all[0] ?? '')
  );
}

/** The same for the rest of a sentence, which is more often about a password than the password itself. */
export function isProse(clause: string): boolean {
  const [first = '', ...rest] = wordsOf(clause);
  if (isRemark(clause) || /^[\u4e00-\u9fff]{5}|^(?:必|什么|多少)/.test(first)) return true;
  if (/^an?$/.test(first) && rest.length <= 2) return true;
  if (/^(?:i|my|we|our)$/.test(first)) return false;
  const opensRemark = isKnown(first) || /^[a-z]{3,20}(?:ed|ing|ly)$/.test(first);
  return opensRemark && rest.some((word) => FUNCTION_WORDS.has(word) || /^[a-z]{5,}ly$/.test(word));
}

/** Whether these words bring up nothing that the word lists don't know. */
export function addsNothing(words: string): boolean {
  const rest = cuesIn(words).reduceRight(
    (text, { start, end }) => `${text.slice(0, start)} ${text.slice(end)}`,
    words,
  );
  return !/[\p{L}\d]/u.test(rest.replace(EMPTY_WORDS, ''));
}

/** Whether what follows these words is given as a value: they end in a sign, or in "is". */
export function endsInLink(words: string): boolean {
  return LINK_AT_END.test(words.slice(-40));
}

/** Whether the words between a label and a value make it that label's: ": ", or " for the shed is ". */
export function joins(gap: string): boolean {
  return (
    gap.length <= 60 && (addsNothing(gap) || (QUALIFIED.test(gap) && endsInLink(gap) && !/[,;]/.test(gap)))
  );
}

/** Some text, and the listed words in it. Where they are is counted from the start of the whole text. */
interface Words {
  text: string;
  cues: Cue[];
}

/** A sentence, a field or a list item, with what stands above it. */
export interface Statement extends Words {
  start: number;
  /** The statement before it. */
  earlier: Words;
  /** The line such as "Codes:", or else the heading, that it stands under. It has the cues of both. */
  title: Words;
}

const NOTHING: Words = { text: '', cues: [] };
/** A line break after a long line, and before a small letter, only wraps a sentence. */
const END =
  /[.!?](?<!\b(?:no|nr|n|tel|acct|c\.f|^ ?\d\d?)\.)(?= )|[。!](?=[\u4e00-\u9fff])|。|\n(?:(?![a-z])|(?<![^\n]{50}\n))/gim;
const HEADING = /^#{1,6} /;
const LEAD_IN = /^[^:]{1,80}:[*_]{0,2}\s*$|^[*_]{0,2}(?:[^\s\d:.,|]{1,30} ){0,3}[^\s\d:.,|]{1,30}\s*$/;
const BULLET = /^\s{0,8}[-*+•] /;
const LONGEST_TITLE = 80;
const LONGEST_ITEM = 100;
export const TOPICS: Role[] = [
  'password',
  'answer',
  'pin',
  'code',
  'identity',
  'lock',
  'door',
  'wifi',
  'safe',
  'login',
];

/** These are too common to cast doubt on what is near them, but may have a code beside them. */
const SUBJECTS: Role[] = [...TOPICS, 'personal', 'typing'];

/** The statements that have a word for something secret in them, just before them or above them. */
export function* statementsIn(text: string, cues: Cue[]): Generator<Statement> {
  if (!mentions(cues, ...SUBJECTS)) return;
  let [start, next, items] = [0, 0, 0];
  let [earlier, heading, leadIn] = [NOTHING, NOTHING, NOTHING];
  for (const end of [...Array.from(text.matchAll(END), ({ index }) => index + 1), text.length]) {
    const [from, first] = [start, next];
    while ((cues[next]?.start ?? end) < end) next++;
    const words = { text: text.slice(start, end).trimEnd(), cues: cues.slice(first, next) };
    const startsLine = start === 0 || text[start - 1] === '\n';
    start = end;
    if (words.text === '') {
      if (startsLine && items > 0) leadIn = NOTHING;
      continue;
    }
    const isTopical = mentions(words.cues, ...TOPICS);
    const asTitle = isTopical && words.text.length <= LONGEST_TITLE ? words : NOTHING;
    if (HEADING.test(words.text)) [heading, leadIn] = [asTitle, NOTHING];
    else if (words.text.length > LONGEST_ITEM) leadIn = NOTHING;
    const titleText = leadIn.text || heading.text;
    if (mentions(words.cues, ...SUBJECTS) || titleText || mentions(earlier.cues, ...TOPICS)) {
      const title = { text: titleText, cues: [...heading.cues, ...leadIn.cues] };
      yield { text: words.text, cues: words.cues, start: from, earlier, title };
    }
    items++;
    if ((asTitle.text || leadIn.text) && startsLine && isLeadIn(words.text, asTitle.text))
      [leadIn, items] = [asTitle, 0];
    earlier = { text: words.text.slice(-LONGEST_ITEM), cues: words.cues.slice(-8) };
  }
}

/** A lone word with no colon may as well be an item of the list. */
function isLeadIn(line: string, asTitle: string): boolean {
  return LEAD_IN.test(line) && !BULLET.test(line) && (asTitle !== '' || line.includes(':'));
}
