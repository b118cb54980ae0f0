import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../../../protocol/home.ts';
import { replaceFile } from '../../../system/durable-file.ts';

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
