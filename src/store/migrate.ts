import type { DatabaseSync } from 'node:sqlite';
import { NuncioError } from '../protocol/errors.ts';
import { SPINE } from './migrations/001-spine.ts';
import { CARDS } from './migrations/002-cards.ts';
import { DEVICES } from './migrations/003-devices.ts';
import { KNOCKS } from './migrations/004-knocks.ts';
import { AGENTS } from './migrations/005-agents.ts';
import { TOOLS } from './migrations/006-tools.ts';
import { TRANSCRIPTS } from './migrations/007-transcripts.ts';
import { TRIGGERS } from './migrations/008-triggers.ts';
import { CONSOLE } from './migrations/009-console.ts';

/** Migration n brings a store from format n - 1 to n. A released one is never edited. */
const MIGRATIONS = [SPINE, CARDS, DEVICES, KNOCKS, AGENTS, TOOLS, TRANSCRIPTS, TRIGGERS, CONSOLE];

export function migrate(sqlite: DatabaseSync): void {
  const format = Number(sqlite.prepare('pragma user_version').get()?.['user_version']);
  if (format > MIGRATIONS.length) {
    throw new NuncioError(
      'unusable-home',
      `The store has format ${format}, and this version reads up to ${MIGRATIONS.length}. It was left untouched.`,
      'Upgrade Nuncio.',
    );
  }
  sqlite.exec('pragma journal_mode = wal; pragma synchronous = full');
  for (const [index, statements] of MIGRATIONS.entries()) {
    if (index >= format) sqlite.exec(`begin; ${statements}; pragma user_version = ${index + 1}; commit`);
  }
}
