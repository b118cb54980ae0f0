// A guard is a mount, and the kernel drops a mount whose file is replaced from outside, as editors and `git config` do.
import { closeSync, openSync, readSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { Transform } from 'node:stream';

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
