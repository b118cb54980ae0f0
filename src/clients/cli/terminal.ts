import { styleText } from 'node:util';
import { renderUnicodeCompact } from 'uqr';
import type { NuncioError } from '../../protocol/errors.ts';
import { visible } from '../../protocol/visible.ts';

/** All terminal output goes through this module, so that no peer's or agent's text can act on the terminal. */

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan' | ['whiteBright', 'bgBlack'];
type Part = string | { text: string; style: Style };

export const styled = (style: Style, text: string): Part => ({ text, style });

function line(parts: Part[], stream: NodeJS.WriteStream): void {
  const texts = parts.map((part) =>
    typeof part === 'string' ? visible(part) : styleText(part.style, visible(part.text), { stream }),
  );
  stream.write(`${texts.join('')}\n`);
}

/** One line. A line break inside a part is shown as an escape, so that it cannot forge a line of ours. */
export function say(...parts: Part[]): void {
  line(parts, process.stdout);
}

export const sayLines = (text: string): void => text.split('\n').forEach((each) => say(each));

export function mutter(...parts: Part[]): void {
  line(parts, process.stderr);
}

/** Someone else's text, with a bar down its side. */
export function quote(text: string, indent = '  '): void {
  for (const each of text.split(/\r?\n/)) say(indent, styled('dim', '│ '), each.replaceAll('\t', '    '));
}

export function table(headings: string[], rows: string[][]): void {
  const cells = [headings, ...rows].map((row) => row.map(visible));
  const widths = headings.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]!.length), 0),
  );
  const [head, ...body] = cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(Math.min(60, widths[column]!)))
      .join('  ')
      .trimEnd(),
  );
  say(styled('dim', head!));
  for (const row of body) say(row);
}

/** One line of JSON. Escapes read back as the same characters, so it too is safe to look at. */
export function printJson(value: unknown): void {
  say(JSON.stringify(value));
}

export function complain({ code, message, hint }: NuncioError): void {
  mutter(styled('red', `nuncio: ${message}`), styled('dim', ` (${code})`));
  for (const each of hint?.split('\n') ?? []) mutter(`  ${each}`);
}

export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

export function localTime(time: number | string): string {
  return new Date(time).toLocaleString('sv-SE');
}

/** Only in a terminal that is wide enough, since a wrapped code cannot be scanned. */
export function drawQrCode(text: string): void {
  if (!process.stdout.isTTY) return;
  const lines = renderUnicodeCompact(text, { border: 2 }).split('\n');
  if (lines[0]!.length > process.stdout.columns)
    return say(`A window of ${lines[0]!.length} columns would show it as a QR code too.`);
  // The blocks are the light modules, so both colours are set, whatever the terminal's own.
  for (const line of lines) say(styled(['whiteBright', 'bgBlack'], line));
}

/** Capitals and digits make a smaller code, and an invite is read in either case. */
export const showQrCode = (invite: string): void => drawQrCode(invite.toUpperCase());
