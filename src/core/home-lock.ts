import { chmodSync, mkdirSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { NuncioError } from '../protocol/errors.ts';
import type { Home } from '../protocol/home.ts';

const SQLITE_BUSY = 5;

/** One Core for each home. The kernel frees SQLite's lock when its process dies, so it is never stale. */
export function lockHome(home: Home): () => void {
  let lock: DatabaseSync | undefined;
  try {
    lock = new DatabaseSync(home.lock, { timeout: 1500 });
    lock.exec('pragma journal_mode = memory; begin exclusive');
  } catch (error) {
    lock?.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) {
      throw new NuncioError(
        'already-running',
        `A node is already running in ${home.root}.`,
        '"nuncio status" shows it, and "nuncio down" stops it.',
      );
    }
    throw unwritableHome(home);
  }
  return () => lock.close();
}

/** `folder` is the home, or one in it. */
export function makeHome(home: Home, folder = home.root): void {
  try {
    mkdirSync(folder, { recursive: true });
    chmodSync(home.root, 0o700);
  } catch {
    throw unwritableHome(home);
  }
}

export function isLocked(home: Home): boolean {
  try {
    lockHome(home)();
    return false;
  } catch (error) {
    if ((error as NuncioError).code === 'already-running') return true;
    throw error;
  }
}

function unwritableHome({ root }: Home): NuncioError {
  return new NuncioError(
    'unusable-home',
    `Cannot write in ${root}: give it to this user with "chown -R ${process.getuid?.()} ${root}", or choose another --home.`,
  );
}
