import type { DatabaseSync } from 'node:sqlite';
import { NuncioError } from '../protocol/errors.ts';
import { FORMAT_1 } from './migrations/001/all.ts';
import { FORMAT_2 } from './migrations/002/all.ts';

/** Migration n brings a store from format n - 1 to n. A released one is never edited. */
export const MIGRATIONS = [FORMAT_1, FORMAT_2];

export function migrate(sqlite: DatabaseSync): void {
  const format = Number(sqlite.prepare('pragma user_version').get()?.['user_version']);
  if (format > MIGRATIONS.length) {
    throw new NuncioError(
      'unusable-home',
      `The store has format ${format}, and this version reads up to ${MIGRATIONS.length}. It was left untouched.`,
      'Upgrade Nuncio.',
    );
  }
  // Without temp_store, each savepoint would journal its pages to a file.
  sqlite.exec('pragma journal_mode = wal; pragma synchronous = full; pragma temp_store = memory');
  for (const [index, statements] of MIGRATIONS.entries()) {
    if (index >= format) sqlite.exec(`begin; ${statements}; pragma user_version = ${index + 1}; commit`);
  }
}
