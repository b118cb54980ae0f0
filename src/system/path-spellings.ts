// Agents mend a path or a command before they use it. What is judged has to be what they end up with.
import { existsSync, readdirSync, type Dirent } from 'node:fs';
import { isAbsolute, join, normalize, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ToolAction } from '../protocol/tool-calls.ts';
import { from, onDisk, realPath } from './real-path.ts';
import { unlessFailing } from './unless-failing.ts';

const FOLDERS_SEARCHED = 200;

type Correction = (path: string, cwd: string) => string;

/** Each is made by some agent. */
const CORRECTIONS: Correction[] = [
  (path) => path.trim(),
  (path) => (path.startsWith('file://') ? fileURLToPath(path) : path),
  (path) => path.replaceAll(/\\(.)/g, '$1'),
  (path) => path.normalize('NFC'),
  withoutMention,
];

/** It decodes twice on some ways. */
export const GEMINI_CORRECTIONS = [...CORRECTIONS, decoded, decoded];

/** The folder's own name is decoded too. */
function decoded(path: string, cwd: string): string {
  const whole = resolve(cwd, path);
  return whole.includes('%') ? decodeURIComponent(whole) : path;
}

/** `@src/a.ts` mentions `src/a.ts`, unless something is called `@src`. */
export function withoutMention(path: string, cwd: string): string {
  const [, first] = /^(@[^/\\]*)/.exec(path) ?? [];
  if (!first || existsSync(onDisk(resolve(cwd, first === '@' ? path : first)))) return path;
  return path.replace(/^@[/\\]*/, '') || path;
}

function attempt(correct: Correction, path: string, cwd: string): string {
  try {
    return correct(path, cwd) || path;
  } catch {
    // An agent leaves alone what it cannot decode.
    return path;
  }
}

function spellingsOf(given: string, cwd: string, corrections: Correction[]): string[] {
  let spellings = [given.replaceAll('\0', '')];
  for (const correct of corrections)
    spellings = [...new Set([...spellings, ...spellings.map((path) => attempt(correct, path, cwd))])];
  // They take `link/..` out as text, where the kernel would follow the link.
  const all = spellings.flatMap((path) => [path, normalize(path)]);
  const places = Map.groupBy(all, (path) => realPath(from(cwd, path)) ?? path);
  return [...places.values()].map(([first]) => first!);
}

/** The action, once for each file that its path may be taken to mean. */
export const inEverySpelling = (action: ToolAction, cwd: string, corrections = CORRECTIONS): ToolAction[] =>
  'path' in action
    ? spellingsOf(action.path, cwd, corrections).map((path) => ({ ...action, path }))
    : [action];

function entriesOf(folder: string): Dirent[] {
  return unlessFailing(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

/** Gemini CLI edits the one file nearby whose path ends as given, if nothing is at the path itself. */
export function fileMeantBy(path: string, cwd: string): string | undefined {
  if (isAbsolute(path) || existsSync(resolve(cwd, path))) return path;
  const folders = [cwd];
  const found: string[] = [];
  for (const folder of folders.values().take(FOLDERS_SEARCHED))
    for (const entry of entriesOf(folder)) {
      const each = join(folder, entry.name);
      if (entry.isDirectory() && entry.name !== 'node_modules') folders.push(each);
      else if (each.endsWith(`/${path}`)) found.push(each);
    }
  return found.length === 1 ? found[0] : undefined;
}

/** Gemini CLI runs all that follows `sh -c`, where a shell would run the first word alone. */
export function geminiCommands(line: string): string[] {
  const [, rest] = /^\s*(?:\S*\/)?(?:ba|z)?sh\s+-c\s+(\S.*)$/is.exec(line) ?? [];
  return !rest || /^('[^']*'|"([^"\\]|\\.)*")\s*$/s.test(rest) ? [line] : [line, ...geminiCommands(rest)];
}
