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

/** The call much as it would be typed. It may leave things out, since the card shows the exact call too. */
export function callTitle(
  who: string,
  name: string,
  { command }: Method,
  input: Record<string, unknown>,
): string {
  if (!command) return `${who} wants to call ${name}`;
  const positional = command.arguments ?? [];
  const words = [
    ...positional.filter((key) => input[key] !== undefined).map((key) => asWord(input[key])),
    ...Object.entries(input)
      .filter(([key, value]) => !positional.includes(key) && value !== undefined)
      .map(([key, value]) => (value === true ? optionName(key) : `${optionName(key)} ${asWord(value)}`)),
  ];
  const title = [`${who} wants to run nuncio ${command.words}`, ...words].join(' ');
  return title.length > LONGEST_TITLE ? title.slice(0, LONGEST_TITLE - 1).toWellFormed() + LEFT_OUT : title;
}
