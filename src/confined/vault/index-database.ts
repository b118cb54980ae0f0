import { hash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { isCorruption } from '../../protocol/errors.ts';
import type { Language } from '../../protocol/jobs.ts';
import { unlessFailing } from '../../system/unless-failing.ts';

/** What ranking needs to know of a passage, kept in memory. */
export interface Entry {
  id: number;
  document: number;
  /** The `VIEW_BITS` of the views that it belongs to. */
  views: number;
  language: Language;
  /** In terms. */
  length: number;
  /** Its date as a number that sorts, if it has one. */
  day: number | null;
  /** Of its pieces' embeddings, once it has them. */
  signs: Uint8Array | undefined;
  /** These belong to the latest `Ranking`. */
  isInScope: boolean;
  score: number;
  /** The weight of the keywords that it holds, however often. */
  held: number;
}

/**
 * The index holds text as it was read and redacted, so it is good only for the code that wrote it.
 * Once built, this file is the Vault's whole bundle, with its readers and redaction rules.
 */
export const FORMAT_KEY = hash('sha256', readFileSync(import.meta.filename), 'buffer').readInt32BE();

// Terms arrive folded and stemmed, so the tokenizer only has to split at spaces.
const SCHEMA = `
  CREATE TABLE documents (id INTEGER PRIMARY KEY, hash TEXT NOT NULL, modified REAL NOT NULL, isEmbedded INTEGER NOT NULL);
  CREATE INDEX unembedded ON documents (modified DESC) WHERE NOT isEmbedded;
  CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, document INTEGER NOT NULL, views INTEGER NOT NULL,
    language TEXT NOT NULL, length INTEGER NOT NULL, day INTEGER, text TEXT NOT NULL, checksum INTEGER NOT NULL
  );
  CREATE INDEX passages_of_document ON passages (document);
  CREATE VIRTUAL TABLE search USING fts5 (terms, content = '', contentless_delete = 1, tokenize = 'ascii');
  CREATE VIRTUAL TABLE occurrences USING fts5vocab (search, instance);
  CREATE VIRTUAL TABLE vocabulary USING fts5vocab (search, row);
  CREATE TABLE pieces (passage INTEGER NOT NULL, hash BLOB NOT NULL, signs BLOB NOT NULL);
  CREATE INDEX pieces_of_passage ON pieces (passage);
  CREATE INDEX pieces_by_hash ON pieces (hash);
  PRAGMA user_version = ${FORMAT_KEY};
`;

// A power cut may lose the last writes, which the inventory shows, but leaves the file whole.
const SETTINGS = `
  PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
  PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8192; PRAGMA wal_autocheckpoint = 8192;
`;

/** Embeddings take long to make and depend on their text alone, so they have a file that outlasts the format. */
const VECTORS = `
  PRAGMA kept.journal_mode = WAL; PRAGMA kept.synchronous = NORMAL; PRAGMA kept.secure_delete = ON;
  CREATE TABLE IF NOT EXISTS kept.vectors (hash BLOB PRIMARY KEY, vector BLOB NOT NULL);
`;

/** SQLite's IOERR_READ and IOERR_SHORT_READ, and a key that is there twice. */
const SIGNS_OF_DAMAGE = [266, 522, 1555];
/** ERROR, which a garbled schema gives, and CANTOPEN. Later they could come from a question, which must not cost the index. */
const SIGNS_AT_OPENING = [1, 14];

/** Damage that SQLite itself raises no error for. */
export class Damage extends Error {}

export function isDamage(error: unknown, isOpening: boolean): boolean {
  const { errcode = 0 } = error as { errcode?: number };
  if (isOpening && SIGNS_AT_OPENING.includes(errcode & 0xff)) return true;
  return error instanceof Damage || isCorruption(error) || SIGNS_OF_DAMAGE.includes(errcode);
}

/** The index is only a cache, so one of another format is replaced by an empty one. Throws if it is damaged. */
export function openIndexDatabase(folder: string): DatabaseSync {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  let database = new DatabaseSync(join(folder, 'index.sqlite'));
  try {
    database.exec(SETTINGS);
    if (database.prepare('PRAGMA user_version').get()?.user_version !== FORMAT_KEY) {
      database.close();
      database = emptyIndex(folder);
    }
    if (database.prepare('PRAGMA quick_check(1)').get()?.quick_check !== 'ok') throw new Damage();
    return withVectors(database, folder);
  } catch (error) {
    if (database.isOpen) database.close();
    throw error;
  }
}

/** Embeddings take long to make, so they stay if their own file is whole. */
export function discardIndex(folder: string): void {
  removeDatabase(join(folder, 'index.sqlite'));
  const path = join(folder, 'vectors.sqlite');
  const isWhole = unlessFailing(() => {
    using vectors = new DatabaseSync(path);
    vectors.prepare('SELECT hash, vector FROM vectors');
    return vectors.prepare('PRAGMA quick_check(1)').get()?.quick_check === 'ok';
  });
  if (!isWhole) removeDatabase(path);
}

function removeDatabase(path: string): void {
  for (const suffix of ['', '-wal', '-shm']) rmSync(path + suffix, { force: true, recursive: true });
}

function emptyIndex(folder: string): DatabaseSync {
  const path = join(folder, 'index.sqlite');
  removeDatabase(path);
  const database = new DatabaseSync(path);
  database.exec(`${SETTINGS} BEGIN; ${SCHEMA} COMMIT;`);
  return database;
}

function withVectors(database: DatabaseSync, folder: string): DatabaseSync {
  database.prepare('ATTACH ? AS kept').run(join(folder, 'vectors.sqlite'));
  database.exec(VECTORS);
  return database;
}
