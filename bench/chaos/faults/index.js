import { hash } from 'node:crypto';
import { closeSync, cpSync, existsSync, openSync, rmSync, statSync, truncateSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessFailing } from '../../../src/system/unless-failing.ts';
import { lookUpNotes, PRIVATE_NAME, saveNotes } from '../notes.js';
import { firstChange, until } from '../world.js';

const PAGE_BYTES = 4096;

/** Asks for no rescan, which would hide a node that had stopped watching. */
export const caughtUp = ({ alice, savedIn }) =>
  until('the notes to be indexed', async () => {
    const { files } = await alice.call('vault.status');
    const isSeen = files.some(({ path }) => path.endsWith(`${PRIVATE_NAME}-marked-${savedIn}.md`));
    return isSeen && (await alice.call('vault.progress')).waiting === 0;
  });

/** Strikes as the Vault writes the first of many notes. A hit leaves some of them waiting. */
export async function killIndexing({ world, plan, round }) {
  const { alice } = world;
  const victim = await world.victim(plan);
  saveNotes(world, round);
  await firstChange(alice.home.index, sleep(10_000, undefined, { ref: false }));
  await sleep(plan.delayMs);
  const recovery = victim.kill();
  const waiting = alice.withStore(({ documents }) => documents.waiting().length);
  await recovery;
  await world.whileAsking(caughtUp(world));
  await lookUpNotes(world);
  return waiting > 0;
}

function overwrite(file, position, bytes) {
  const descriptor = openSync(file, 'r+');
  writeSync(descriptor, bytes, 0, bytes.length, position);
  closeSync(descriptor);
}

const somePage = (file, dice) =>
  PAGE_BYTES * (dice % Math.max(1, Math.floor(statSync(file).size / PAGE_BYTES)));
const noise = (dice) =>
  hash('shake256', String(dice), { outputEncoding: 'buffer', outputLength: PAGE_BYTES });

const DAMAGES = [
  (file) => rmSync(file),
  (file, dice) => truncateSync(file, somePage(file, dice)),
  (file, dice) => overwrite(file, 0, noise(dice)),
  (file, dice) => overwrite(file, somePage(file, dice), noise(dice)),
  (file, dice) => overwrite(file, somePage(file, dice), Buffer.alloc(PAGE_BYTES)),
];

/** Opens the index with nobody else in it. Undefined where SQLite finds it broken. */
function withIndex(folder, work) {
  return unlessFailing(() => {
    using index = new DatabaseSync(join(folder, 'index.sqlite'));
    return work(index);
  });
}

function contentsOf(alice) {
  const copy = join(alice.folder, 'index-copy');
  rmSync(copy, { recursive: true, force: true });
  cpSync(alice.home.index, copy, { recursive: true });
  return withIndex(copy, (index) =>
    JSON.stringify(
      ['pragma integrity_check', 'select * from passages'].map((sql) => index.prepare(sql).all()),
    ),
  );
}

/**
 * Damages the index or its log, as a process dies: a living Vault would answer from its cache.
 * A hit is damage that SQLite can see in a copy, or that takes passages away.
 */
export async function damageIndex({ world, plan, round }) {
  const { alice } = world;
  if (!world.savedIn) saveNotes(world, round);
  await caughtUp(world);
  const [victim, vault] = [await world.victim(plan), await alice.pidOf('vault')];
  const [file, log] = ['index.sqlite', 'index.sqlite-wal'].map((name) => join(alice.home.index, name));
  process.kill(vault, 'SIGSTOP');
  const before = contentsOf(alice);
  const isInLog = plan.dice % 3 === 0 && existsSync(log);
  if (!isInLog) {
    // The log's newer pages would hide damage to the file, so it is folded in first, as the Vault does now and then.
    cpSync(join(alice.folder, 'index-copy', 'index.sqlite'), file);
    rmSync(log, { force: true });
  }
  DAMAGES[plan.dice % DAMAGES.length](isInLog ? log : file, plan.dice >> 8);
  const isHit = contentsOf(alice) !== before;
  await victim.kill();
  await world.answersAgain();
  await world.whileAsking(caughtUp(world));
  await until('the owner to search again', () => lookUpNotes(world).then(() => true));
  return isHit;
}
