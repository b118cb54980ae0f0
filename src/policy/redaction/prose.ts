import { anyOf, cuesIn, wordsFor } from './lexicon.ts';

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
