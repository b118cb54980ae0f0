// A guard is a mount, and the kernel drops a mount whose file is replaced from outside, as editors and `git config` do.
import {
  closeSync,
  openSync,
  readSync,
  watch,
  existsSync,
  mkdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { Transform } from 'node:stream';
import type { Home } from '../../../protocol/home.ts';
import { replaceFile } from '../../../system/durable-file.ts';

/** For changes that the kernel does not announce, or that cannot be watched. */
const CHECK_MS = 200;

export interface GuardWatch extends Disposable {
  /** Looks now, and reports a guard that has gone. Once false, it stays so. */
  holds(): boolean;
}

function mountPointsIn(table: number): Set<string> {
  const chunks: Buffer[] = [];
  for (let position = 0, size = 1; size > 0; position += size) {
    const chunk = Buffer.allocUnsafe(16 * 1024);
    size = readSync(table, chunk, { position });
    chunks.push(chunk.subarray(0, size));
  }
  const lines = Buffer.concat(chunks).toString().split('\n');
  const character = (_escape: string, octal: string): string => String.fromCodePoint(parseInt(octal, 8));
  return new Set(lines.map((line) => (line.split(' ')[4] ?? '').replaceAll(/\\(\d{3})/g, character)));
}

/** Nothing, if the sandbox has ended. */
function openMountTable(pid: number): number | undefined {
  try {
    return openSync(`/proc/${pid}/mountinfo`, 'r');
  } catch (error) {
    if (['ENOENT', 'EINVAL', 'ESRCH'].includes((error as NodeJS.ErrnoException).code!)) return undefined;
    throw error;
  }
}

/** Asks the sandbox's own table of mounts: a file's inode number says nothing, as the next file may get it. */
export function watchGuards(pid: number, paths: string[], onLifted: (path: string) => void): GuardWatch {
  const table = openMountTable(pid);
  const undo = new DisposableStack();
  let isLifted = false;

  function look(): boolean {
    if (isLifted || undo.disposed || table === undefined) return !isLifted;
    const mounted = mountPointsIn(table);
    const lifted = paths.find((path) => !mounted.has(path));
    isLifted = lifted !== undefined;
    if (lifted) onLifted(lifted);
    return !isLifted;
  }

  // Kept open, it stays the table of this sandbox whatever its processes do.
  if (table !== undefined) undo.defer(() => closeSync(table));
  undo.adopt(setInterval(look, CHECK_MS), clearInterval);
  for (const folder of new Set(paths.map((path) => dirname(path)))) {
    try {
      const watcher = watch(folder, (event) => event === 'rename' && look());
      undo.defer(() => watcher.close());
      watcher.on('error', look);
    } catch {
      // The timer covers this folder.
    }
  }
  return { holds: look, [Symbol.dispose]: () => undo.dispose() };
}

/** Passes on nothing that comes after a guard has gone. */
export const passingWhile = (holds: () => boolean): Transform =>
  new Transform({ transform: (chunk, _encoding, done) => done(null, holds() ? chunk : undefined) });

type Placeholders = Map<string, string | null>;

/** Removing a placeholder lifts its mount in every sandbox, so it stays until the last run that needs it ends. */
const held = new Set<Placeholders>();

const journalOf = (home: Home): string => join(home.root, 'placeholders.json');

function readJournal(home: Home): Placeholders {
  const journal = journalOf(home);
  return new Map(
    existsSync(journal) ? (JSON.parse(readFileSync(journal, 'utf8')) as [string, string | null][]) : [],
  );
}

function removeIfUntouched(path: string, text: string | null): void {
  try {
    if (text === null) rmdirSync(path);
    else if (readFileSync(path, 'utf8') === text) rmSync(path);
  } catch {
    // The owner has removed it, or put something there.
  }
}

/** Removes the placeholders that no run needs, those of a Core that was killed included. */
export function clearPlaceholders(home: Home): void {
  const made = readJournal(home);
  if (made.size === 0) return;
  for (const [path, text] of made) {
    if (held.values().some((paths) => paths.has(path))) continue;
    removeIfUntouched(path, text);
    made.delete(path);
  }
  replaceFile(journalOf(home), JSON.stringify([...made]));
}

/** Only a path that exists can be made read-only. Returns how to let go of them. */
export function holdPlaceholders(home: Home, paths: Placeholders): () => void {
  const missing = [...paths].filter(([path]) => !existsSync(path));
  replaceFile(journalOf(home), JSON.stringify([...readJournal(home), ...missing]));
  for (const [path, text] of missing) {
    if (text === null) mkdirSync(path);
    else writeFileSync(path, text, { flag: 'wx' });
  }
  held.add(paths);
  return () => {
    held.delete(paths);
    clearPlaceholders(home);
  };
}
