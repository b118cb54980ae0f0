import { inWords, settingInWords } from '../words.ts';
import type { Method } from './method.ts';

const LONGEST_TITLE = 300;
const LEFT_OUT = '…';

export const optionName = (input: string): string =>
  `--${input.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

function asWord(value: unknown): string {
  if (Array.isArray(value)) return value.map(asWord).join() || '[]';
  if (typeof value === 'string')
    return /^[\p{L}\p{N}_./:@][\p{L}\p{N}_./:@-]*$/u.test(value) ? value : JSON.stringify(value);
  return typeof value === 'object' && value !== null ? LEFT_OUT : JSON.stringify(value);
}

/** An input, with the words for it where it holds one of the protocol's own names. */
export function inputInWords([name, value]: [string, unknown]): [string, unknown] {
  if (name === 'key') return ['setting', settingInWords(String(value))];
  return [name, name === 'kind' ? inWords(String(value)) : value];
}

/** The first sentence of a method's description says what it does, and the rest what follows from it. */
export function purposeOf({ description }: Pick<Method, 'description'>): { deed: string; more: string[] } {
  const [first = '', ...more] = description.split(/(?<=\.) /);
  return { deed: first.slice(0, -1).replace(/^./, (letter) => letter.toLowerCase()), more };
}

/** The call in words. It may leave things out, since the card shows the exact call too. */
export function callTitle(who: string, method: Method, input: Record<string, unknown>): string {
  const given = Object.entries(input)
    .filter(([, value]) => value !== undefined)
    .map(inputInWords)
    .map(([name, value]) => `${name} ${asWord(value)}`);
  const title = `${who} wants to ${purposeOf(method).deed}${given.length > 0 ? `: ${given.join(', ')}` : ''}`;
  return title.length > LONGEST_TITLE ? title.slice(0, LONGEST_TITLE - 1).toWellFormed() + LEFT_OUT : title;
}
