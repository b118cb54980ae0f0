// What Codex types into a running command reaches no hook. Without a terminal, a command's input is closed.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { NuncioError } from '../../protocol/errors.ts';

const MARK = '# Added by nuncio setup';
const KEY = 'unified_exec_tty';
export const NO_TERMINALS = `features.${KEY} = false`;

const SETTING = new RegExp(String.raw`^[^#\n]*\b${KEY}["']?\s*=\s*(\w*)`, 'gm');
const TABLE = /^[ \t]*\[[ \t]*["']?features["']?[ \t]*\].*\n/m;

export const codexConfigBeside = (hooksFile: string): string => join(dirname(hooksFile), 'config.toml');

const textOf = (file: string): string => (existsSync(file) ? readFileSync(file, 'utf8') : '');

/** The file's text with terminals turned off, or nothing if they are off. Every other line stays. */
function withoutTerminals(file: string): string | undefined {
  const text = textOf(file).replace(/[^\n]$/, '$&\n');
  const [top = ''] = text.split(/^[ \t]*\[/m);
  const values = [...text.matchAll(SETTING)].map(([, value]) => value);
  if (values.length > 0 && values.every((value) => value === 'false')) return undefined;
  if (values.length > 0 || /^\s*["']?features["']?\s*=/m.test(top))
    throw new NuncioError(
      'unusable-output',
      `${file} lets Codex type into a terminal, which no hook sees.`,
      `Nothing was changed. Set ${NO_TERMINALS} there, and try again.`,
    );
  const line = `${KEY} = false ${MARK}\n`;
  if (TABLE.test(text)) return text.replace(TABLE, `$&${line}`);
  const dotted = /^[ \t]*["']?features["']?[ \t]*\./m;
  return dotted.test(top) ? text.replace(dotted, `features.${line}$&`) : `${text}[features] ${MARK}\n${line}`;
}

export const allowsTerminals = (file: string): boolean => withoutTerminals(file) !== undefined;

export function forbidTerminals(file: string): void {
  const text = withoutTerminals(file);
  if (text !== undefined) writeFileSync(file, text, { flush: true });
}

/** The table's heading stays if something else has been put under it. */
export function restoreTerminals(file: string): void {
  const text = textOf(file);
  const rest = text
    .replace(new RegExp(String.raw`^.*${KEY} = false ${MARK}\r?\n`, 'm'), '')
    .replace(new RegExp(String.raw`\[features\] ${MARK}\r?\n(?=\s*(\[|$))`), '');
  if (rest === text) return;
  if (rest === '') rmSync(file);
  else writeFileSync(file, rest, { flush: true });
}
