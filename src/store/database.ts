import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';
import { isCorruption, NuncioError } from '../protocol/errors.ts';
import { SLICE_MS } from '../system/slices.ts';
import { FORMAT_1 } from './migrations/001/all.ts';
import { FORMAT_2 } from './migrations/002.ts';

/** Migration n brings a store from format n - 1 to n. A released one is never edited. */
export const MIGRATIONS = [FORMAT_1, FORMAT_2];

function migrate(sqlite: DatabaseSync): void {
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

/** SQLite's READONLY, IOERR and FULL. */
const DISK_ERRORS = [8, 10, 13];

interface Waiting {
  /** Runs the work, and returns how to settle its promise once the commit has succeeded. */
  run(): () => void;
  reject(error: unknown): void;
}

/** SQLite with every commit synced to disk. No transaction stays open while the event loop turns. */
export class Database {
  /** What statements have met, whoever ran them. */
  isDamaged = false;
  hasFailedWrite = false;
  readonly #sqlite: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  readonly #caches: { clear(): void }[] = [];
  readonly #waiting: Waiting[] = [];
  #afterCommit: (() => void)[] = [];
  #ifRolledBack: (() => void)[] = [];
  #isReadOnly = false;
  #isSupposing = false;

  constructor(path: string) {
    this.#sqlite = new DatabaseSync(path);
    try {
      migrate(this.#sqlite);
    } catch (error) {
      this.#sqlite.close();
      throw error;
    }
  }

  run(sql: string, ...values: SQLInputValue[]): { changes: number; rowId: number } {
    if (this.#isReadOnly)
      throw new Error('The store is read-only here. An async handler returns its writes as a function.');
    const { changes, lastInsertRowid } = this.#execute(sql, (statement) => statement.run(...values));
    return { changes: Number(changes), rowId: Number(lastInsertRowid) };
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#execute(sql, (statement) => statement.get(...values)) as Row | undefined;
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#execute(sql, (statement) => statement.all(...values)) as Row[];
  }

  /** Inserts a row, or updates the one with the same key. Column names come from our own code alone. */
  put(table: string, row: Record<string, SQLInputValue>): void {
    const columns = Object.keys(row);
    const updates = columns.map((column) => `${column} = excluded.${column}`);
    const slots = columns.map(() => '?');
    const sql = `insert into ${table} (${columns.join()}) values (${slots.join()}) on conflict do update set ${updates.join()}`;
    this.run(sql, ...Object.values(row));
  }

  /** All of `work` or none of it, so it cannot wait for anything. Calls may nest. */
  transaction<Result>(work: () => Result): Result {
    const earlierEffects = this.#afterCommit.length;
    const earlierUndos = this.#ifRolledBack.length;
    let result: Result;
    this.run('savepoint work');
    try {
      result = work();
      if (result instanceof Promise) {
        result.catch(() => {});
        throw new TypeError('A transaction must be synchronous.');
      }
      this.run('release work');
    } catch (error) {
      // A full disk may already have ended the transaction.
      if (this.#sqlite.isTransaction) this.#sqlite.exec('rollback to work; release work');
      for (const undo of this.#ifRolledBack
        .splice(this.#sqlite.isTransaction ? earlierUndos : 0)
        .toReversed())
        undo();
      for (const cache of this.#caches) cache.clear();
      this.#afterCommit.length = earlierEffects;
      throw error;
    }
    if (this.#sqlite.isTransaction) return result;
    this.#ifRolledBack = [];
    for (const effect of this.#afterCommit.splice(0)) effect();
    return result;
  }

  /** Reads the store as `change` leaves it, in a transaction that is always rolled back. */
  supposing<Result>(change: () => void, read: () => Result): Result {
    const rollBack = new Error('rolled back');
    const before = this.#isSupposing;
    let result!: Result;
    try {
      this.#isSupposing = true;
      this.transaction(() => {
        change();
        result = read();
        throw rollBack;
      });
    } catch (error) {
      if (error !== rollBack) throw error;
    } finally {
      this.#isSupposing = before;
    }
    return result;
  }

  /** Runs `effect` once what has been written so far is on disk, and never if that is rolled back. */
  afterCommit(effect: () => void): void {
    if (this.#sqlite.isTransaction) this.#afterCommit.push(effect);
    else effect();
  }

  /** For what is kept in memory beside a write that has just been made. The latest is undone first. */
  ifRolledBack(undo: () => void): void {
    if (this.#sqlite.isTransaction) this.#ifRolledBack.push(undo);
  }

  /** Any write in `work` throws. */
  readOnly<Result>(work: () => Result): Result {
    const before = this.#isReadOnly;
    this.#isReadOnly = true;
    try {
      return work();
    } finally {
      this.#isReadOnly = before;
    }
  }

  /** Like `transaction`, but work that arrives together shares one sync. Resolves once it is on disk. */
  groupCommit<Result>(work: () => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      const run = (): (() => void) => {
        try {
          const result = this.transaction(work);
          return () => resolve(result);
        } catch (error) {
          if (!this.#sqlite.isTransaction) throw error;
          return () => reject(error);
        }
      };
      if (this.#waiting.push({ run, reject }) === 1) setImmediate(() => this.#commitWaiting());
    });
  }

  /** A value read from the store and kept until `clear`, or until a transaction is rolled back. */
  cached<Value>(read: () => Value): { get(): Value; clear(): void; suppose(value: Value): void } {
    let held: { value: Value } | undefined;
    const cache = {
      get: (): Value => (held ??= { value: read() }).value,
      clear: (): void => (held = undefined),
      suppose: (value: Value): void => {
        if (!this.#isSupposing)
          throw new Error('Only a transaction that is rolled back may suppose a value.');
        held = { value };
      },
    };
    this.#caches.push(cache);
    return cache;
  }

  close(): void {
    while (this.#waiting.length > 0) this.#commitWaiting();
    this.#sqlite.close();
  }

  /** What does not fit into one slice of time keeps its place, for the next commit. */
  #commitWaiting(): void {
    const waiting = this.#waiting.splice(0);
    if (waiting.length === 0) return;
    const end = performance.now() + SLICE_MS;
    const settlers: (() => void)[] = [];
    try {
      this.transaction(() => {
        for (const each of waiting) if (settlers.push(each.run()) && performance.now() > end) break;
      });
    } catch (error) {
      for (const each of waiting) each.reject(error);
      return;
    }
    for (const settle of settlers) settle();
    if (this.#waiting.unshift(...waiting.slice(settlers.length)) > 0)
      setImmediate(() => this.#commitWaiting());
  }

  #execute<Result>(sql: string, use: (statement: StatementSync) => Result): Result {
    try {
      let statement = this.#statements.get(sql);
      if (!statement) this.#statements.set(sql, (statement = this.#sqlite.prepare(sql)));
      return use(statement);
    } catch (error) {
      this.isDamaged ||= isCorruption(error);
      this.hasFailedWrite ||= DISK_ERRORS.includes(((error as { errcode?: number }).errcode ?? 0) & 0xff);
      throw error;
    }
  }
}

/** One kind of row, and the queries for it. */
export abstract class Table {
  protected readonly database: Database;

  constructor(database: Database) {
    this.database = database;
  }
}
