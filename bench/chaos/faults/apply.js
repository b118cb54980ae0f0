import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { unlessFailing } from '../../../src/system/unless-failing.ts';
import { addScriptedAgent, addWorkspace, inCopy, runOn } from '../../../test/features/agents/runs/support.js';
import { childrenOf, firstChange, until } from '../world.js';

const SHARED_FILE = 'a-both.txt';
const both = (owners, runs) => `owner ${owners}\n${'between\n'.repeat(8)}run ${runs}\n`;

/** From one turn to the next, files are changed, added and deleted, and a folder and a file change places. */
function projectAt(turn, owners) {
  const long = (name) => `${name} of turn ${turn}\n`.repeat(200);
  const changed = ['b.txt', 'c.txt', 'd.txt', 'src/e.txt', 'y.txt', 'z.txt'];
  const added = [`new-${turn}.txt`, `deep-${turn}/er/g.txt`, turn % 2 ? 'swap' : 'swap/i.txt'];
  const paths = [...changed, ...added];
  return {
    [SHARED_FILE]: both(owners, turn),
    ...Object.fromEntries(paths.map((path) => [path, long(path)])),
  };
}

function fill(folder, files) {
  for (const name of readdirSync(folder).filter((each) => each !== '.git'))
    rmSync(join(folder, name), { recursive: true });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** Every file, and every folder that holds nothing. */
function contentsOf(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) => {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) return [[relative(folder, path), readFileSync(path, 'utf8')]];
    return readdirSync(path).length === 0 ? [[`${relative(folder, path)}/`, '']] : [];
  });
  return Object.fromEntries(entries);
}

/** One run serves all of a pair's rounds. The files are written into its copy, as its agent would. */
async function startRun(alice) {
  const workspace = await addWorkspace(alice, 'project');
  fill(workspace, projectAt(0, 0));
  await addScriptedAgent(alice);
  const { id } = await alice.call('run', { agent: 'scripted', workspace, prompt: 'Hello' });
  await until('the run to rest', async () => !/starting|working/.test((await runOn(alice, id)).state));
  await alice.call('runs.stop', { id });
  return { id, workspace, turn: 0 };
}

function killCopyProcess(core) {
  const isCopy = (pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('--hostname\0copy\0');
  for (const sandbox of childrenOf(core))
    unlessFailing(
      () => isCopy(sandbox) && childrenOf(sandbox).forEach((pid) => process.kill(pid, 'SIGKILL')),
    );
}

/** Kills "runs apply" once it has touched the owner's files. A hit leaves them neither as before nor as after. */
export async function killApply({ world, plan }) {
  const { alice } = world;
  const { id, workspace } = (world.run ??= await startRun(alice));
  const turn = ++world.run.turn;
  // The owner has edited one of the files too, so that it must be merged.
  const [before, wanted] = [projectAt(turn - 1, turn), projectAt(turn, turn)];
  writeFileSync(join(workspace, SHARED_FILE), before[SHARED_FILE]);
  fill(inCopy(alice, id, '.'), projectAt(turn, 0));
  const [core, victim] = [await alice.pidOf('core'), await world.victim({ ...plan, role: 'core' })];
  await alice.call('runs.diff', { id });
  const applying = alice.call('runs.apply', { id }).catch(() => {});
  await firstChange(workspace, applying);
  if (plan.delayMs > 2) await sleep(plan.delayMs - 2);
  await (plan.role === 'core' ? victim.kill() : killCopyProcess(core));
  await applying;
  const killed = contentsOf(workspace);

  // Only a kill after the very last step leaves nothing to apply, which the node calls a change.
  const again = await alice.call('runs.apply', { id }).then(
    () => 'applied',
    ({ code }) => (code === 'target-changed' && isDeepStrictEqual(killed, wanted) ? 'applied' : code),
  );
  const waiting = (await alice.call('runs.diff', { id })).files.map(({ path }) => path);
  world.seen.applies.push({ before, wanted, killed, again, waiting, got: contentsOf(workspace) });
  return !isDeepStrictEqual(killed, before) && !isDeepStrictEqual(killed, wanted);
}
