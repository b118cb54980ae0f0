import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';

export const eventually = (check) => vi.waitUntil(check, { timeout: 60_000, interval: 50 });

export async function addWorkspace(node, name) {
  const path = join(node.folder, name);
  mkdirSync(path);
  await node.call('workspaces.add', { path });
  return path;
}

export const runOn = async (node, id) => (await node.call('runs.follow', { id, timeout: 0 })).run;

export function waitingCard(node, id) {
  return eventually(async () => {
    const { cards, state, note } = await runOn(node, id);
    if (state !== 'starting' && state !== 'working') throw new Error(`The run is ${state}: ${note}`);
    return cards[0];
  });
}

/** The run once its turn is over, with each message that the agent said. */
export async function settled(node, id) {
  await eventually(async () => !['starting', 'working'].includes((await runOn(node, id)).state));
  const { run, entries } = await node.call('runs.follow', { id });
  return { ...run, entries, said: entries.filter(({ kind }) => kind === 'text').map(({ text }) => text) };
}

/** Where a file of a run's copy is on the disk. */
export const inCopy = (node, id, path) => join(node.home.root, 'copies', id, 'work', path);

export const addScriptedAgent = (node, more) =>
  node.call('agents.add', {
    name: 'scripted',
    command: `node ${join(import.meta.dirname, 'scripted-agent.js')}`,
    ...more,
  });
