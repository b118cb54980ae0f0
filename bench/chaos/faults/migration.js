import { spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { homePaths } from '../../../src/protocol/home.ts';
import { runCli } from '../../../test/support/node.js';
import { firstChange } from '../world.js';

const ROOT = join(import.meta.dirname, '../../..');
const FORMAT_1 = join(ROOT, 'test/store/formats/1');
/** It upgrades the store as "up" does, but dials none of the old home's peers. */
const opening = (home) => ['rules', 'list', '--home', home.root];

/** So many that the migration's pages reach the disk well before its commit. */
const MORE_DOCUMENTS = `
  with recursive counted (n) as (select 1 union all select n + 1 from counted where n < 8000)
  insert into documents (path, diskPath, state, inode, stamp, hash, characters)
    select 'friends/' || n || '.md', 'friends/' || n || '.md', 'indexed', n, printf('%0200d', n), printf('%064d', n), 31
    from counted`;

function oldHome(folder) {
  const home = homePaths(folder);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(home.defaultVault, { recursive: true });
  cpSync(join(FORMAT_1, 'identity.json'), home.key);
  using store = new DatabaseSync(home.store);
  store.exec(
    `pragma synchronous = off; ${readFileSync(join(FORMAT_1, 'store.sql'), 'utf8')}; ${MORE_DOCUMENTS}`,
  );
  store.exec('pragma journal_mode = wal');
  return home;
}

/** Opens the home as its owner would, and sums up what the command said and every table. */
async function opened(home) {
  const { status, stdout, stderr } = await runCli(opening(home));
  using store = new DatabaseSync(home.store);
  const all = (sql) => store.prepare(sql).all();
  // A document's tag is random.
  const digest = (rows) =>
    hash(
      'sha256',
      JSON.stringify(rows, (key, value) => (key === 'tag' ? value.length : value)),
    );
  const tables = all("select name from sqlite_schema where type = 'table' and rootpage > 0");
  return {
    command: `${status} ${stdout}${stderr}`,
    integrity: all('pragma integrity_check')[0].integrity_check,
    format: formatOf(home.store),
    schema: digest(all('select sql from sqlite_schema order by name')),
    ...Object.fromEntries(
      tables.map(({ name }) => [`table ${name}`, digest(all(`select * from "${name}"`))]),
    ),
  };
}

function formatOf(file) {
  using store = new DatabaseSync(file, { readOnly: true });
  return store.prepare('pragma user_version').get().user_version;
}

let undisturbed;

/** Kills the upgrade of a store of format 1. A hit leaves pages of it on the disk, with no commit. */
export async function killMigration({ world, plan }) {
  const folder = join(world.alice.folder, 'old-home');
  const wanted = await (undisturbed ??= opened(oldHome(folder)));
  const home = oldHome(folder);
  const isWriting = () => statSync(`${home.store}-wal`, { throwIfNoEntry: false })?.size > 0;
  const child = spawn(process.execPath, [join(ROOT, 'dist/cli.js'), ...opening(home)], { stdio: 'ignore' });
  const ended = once(child, 'exit');
  await firstChange(folder, ended, isWriting);
  await sleep(plan.delayMs * 3);
  child.kill('SIGKILL');
  await ended;
  // Read from a copy, so that the node meets what the kill left.
  cpSync(folder, `${folder}-copy`, { recursive: true });
  const isHit = isWriting() && formatOf(homePaths(`${folder}-copy`).store) === 1;
  rmSync(`${folder}-copy`, { recursive: true });
  world.seen.upgrades.push({ wanted, got: await opened(home) });
  return isHit;
}
