// Checks a store, or copies it. Both read every page, so the Core does neither itself.
import { backup, DatabaseSync } from 'node:sqlite';

/** A copy made in steps would start again at each of the Core's writes. */
const ALL_PAGES = 2 ** 31 - 1;
const SQLITE_CORRUPT = 11;

const open = (path: string): DatabaseSync => new DatabaseSync(path, { readOnly: true, timeout: 5000 });

async function check(store: string, copy?: string): Promise<{ errcode?: number | undefined }> {
  using database = open(store);
  if (copy) return backup(database, copy, { rate: ALL_PAGES }).then(() => ({}));
  const isWhole = database.prepare('pragma quick_check(1)').get()?.['quick_check'] === 'ok';
  return isWhole ? {} : { errcode: SQLITE_CORRUPT };
}

const began = performance.now();
const outcome = await check(process.argv[2]!, process.argv[3]).catch(({ errcode = 1 }) => ({ errcode }));
console.log(JSON.stringify({ ...outcome, tookMs: performance.now() - began }));
