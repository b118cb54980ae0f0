import { availableParallelism } from 'node:os';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { TestNode } from '../../../support/node.js';
import { addScriptedAgent, addWorkspace, settled } from './support.js';

let node, workspace;

beforeAll(async () => {
  const settings = { 'runs.memoryMegabytes': 250, 'runs.processes': 30, 'runs.diskMegabytes': 20 };
  node = await TestNode.start({ settings });
  workspace = await addWorkspace(node, 'shop');
  await addScriptedAgent(node);
});
afterAll(() => node?.remove());

async function start(...steps) {
  const { id } = await node.call('run', { agent: 'scripted', workspace, prompt: JSON.stringify(steps) });
  onTestFinished(() => node.call('runs.stop', { id }));
  return id;
}

const fill = (path, megabytes) => `head -c ${megabytes}M /dev/urandom > ${path}`;
const holding = (megabytes) =>
  `node -e 'const held = Buffer.alloc(${megabytes}e6, 1); setInterval(() => held, 1e3)'`;

test.each([
  ['memoryMegabytes', 'several processes', `${holding(130)} & ${holding(130)}`],
  ['memoryMegabytes', 'shared memory', 'head -c 240M /dev/zero > /dev/shm/file'],
  ['processes', 'a crowd', 'for n in $(seq 40); do sleep 600 & done'],
  [
    'diskMegabytes',
    'its copy, home and /tmp',
    ['file', '~/file', '/tmp/file'].map((path) => fill(path, 8)).join(';'),
  ],
])('a run past runs.%s through %s is ended, and told why', async (setting, _how, script) => {
  const { state, note } = await settled(node, await start(['child', script], ['hang']));
  expect(state).toBe('failed');
  expect(note).toContain(`nuncio config set runs.${setting}`);
});

test('a run within its limits goes on, and gives way to other programs', async () => {
  const script = `${fill('file', 12)}; ln file same; ln file again; for n in $(seq 10); do sleep 1 & done; wait`;
  const id = await start(['sh', `${script}; echo $(nice) $(cat /proc/self/oom_score_adj)`]);
  const { state, note, said } = await settled(node, id);
  expect({ state, note, said }).toEqual({
    state: 'idle',
    said: [expect.stringMatching(/^1\d 1000$/)],
  });
});

test.skipIf(availableParallelism() < 2)('a run gets its share of the cores', async () => {
  await node.call('config.set', { key: 'runs.cpuPercent', value: '1' });
  const id = await start(['sh', 'nproc']);
  expect((await settled(node, id)).said).toEqual(['1']);
});
