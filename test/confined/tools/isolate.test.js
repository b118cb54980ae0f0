import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { codeOf, failureOf } from '../../features/access/support.js';
import { removeAll, TestNode } from '../../support/node.js';
import { draftOf, install } from '../../features/tools/support.js';

const EXAMPLES = join(import.meta.dirname, '../../../examples/tools');
let alice;
const task = (tool, input = {}) => alice.call('task', { peer: 'self', tool, input });

beforeAll(async () => {
  alice = await TestNode.start({ files: { 'cabin.md': 'Drain the cabin pipes. Lock the cabin shed.' } });
  await install(alice, 'echo', 'export default async (input) => input;');
});
afterAll(() => removeAll(alice));

test('the examples work from the command line, once enabled', async () => {
  await alice.cli(['tools', 'add', join(EXAMPLES, 'checklist')]);
  await alice.cli(['tools', 'add', join(EXAMPLES, 'split-bill/tool.js')], { as: 'agent' });
  expect(await task('checklist', { topic: 'cabin' })).toMatchObject({ outcome: 'not-found' });
  for (const name of ['checklist', 'split-bill']) await alice.call('tools.enable', { name });
  const { stdout } = await alice.cli(['task', 'self', 'checklist', '{"topic":"cabin"}']);
  expect(stdout).toContain('Lock the cabin shed.');
  expect((await task('split-bill', { paid: { ann: 10, ben: 0, cy: 0 } })).output.transfers).toEqual([
    { from: 'ben', to: 'ann', amount: 3.33 },
    { from: 'cy', to: 'ann', amount: 3.33 },
  ]);
  expect(await failureOf(task('checklist', { topic: 7 }))).toMatchObject({
    code: 'invalid-input',
    message: expect.stringContaining('topic'),
  });
});

test('a tool has no host objects, and nothing survives a call', async () => {
  const code = `let calls = 0;
    export default () => {
      const seen = [++calls, globalThis.kept ?? null, {}.kept ?? null];
      globalThis.kept = Object.prototype.kept = 1;
      return [seen, ['process', 'require', 'fetch', 'setTimeout', 'WebAssembly', 'JSON'].filter((name) => name in globalThis)];
    };`;
  await install(alice, 'keeper', code);
  for (let call = 0; call < 2; call++)
    expect((await task('keeper')).output).toEqual([[1, null, null], ['JSON']]);
});

test.each([
  ['loops', 'tool-timeout', 'export default () => { for (;;); };'],
  [
    'fills its heap',
    'tool-out-of-memory',
    'export default () => { const all = []; for (;;) all.push(new Array(1e5).fill(1.5)); };',
  ],
  [
    'fills a resizable buffer',
    'tool-out-of-memory',
    'export default () => { const bytes = new Uint8Array(new ArrayBuffer(4e8, { maxByteLength: 4e8 })); for (;;) for (let at = 0; at < 4e8; at += 4096) bytes[at] = 1; };',
  ],
  ['imports', 'tool-failed', 'import "node:fs"; export default () => 1;'],
  ['is no module', 'tool-failed', 'export default ('],
  ['says too much', 'tool-bad-output', 'export default () => "x".repeat(20000);'],
  ['returns a function', 'tool-bad-output', 'export default () => () => {};'],
  ['breaks its schema', 'tool-bad-output', 'export default () => 1;', { output: { type: 'string' } }],
  [
    'has an endless pattern',
    'tool-timeout',
    'export default () => 1;',
    { input: { properties: { text: { pattern: '^(a+)+$' } } } },
  ],
])('a tool that %s fails alone with %s', async (_what, error, code, manifest) => {
  await install(alice, 'bad', code, manifest);
  const [bad, next] = await Promise.all([
    codeOf(task('bad', { text: `${'a'.repeat(60)}!` })),
    task('echo', { n: 1 }),
  ]);
  expect([bad, next.output]).toEqual([error, { n: 1 }]);
});

test('a tool that cannot be stopped fails alone, and its process is replaced', async () => {
  // One allocation that is too large for the heap makes V8 abort, unless a limit of ours is noticed first.
  await install(alice, 'fatal', 'export default () => Array.from({ length: 1e9 }).length;');
  const pid = await alice.pidOf('tools');
  const code = await codeOf(task('fatal'));
  expect(code).toBeOneOf(['tool-crashed', 'tool-out-of-memory', 'tool-timeout']);
  expect((await task('echo', { n: 1 })).output).toEqual({ n: 1 });
  expect(await alice.pidOf('tools')).not.toBe(pid);
});

test('a call whose process dies fails alone', async () => {
  const pid = await alice.pidOf('tools');
  process.kill(pid, 'SIGSTOP');
  const calls = Promise.all([codeOf(task('echo')), codeOf(task('echo'))]);
  await alice.indexed();
  await alice.call('ask', { peer: 'self', question: 'cabin' });
  process.kill(pid, 'SIGKILL');
  // Either of the two may have been the one under way.
  expect((await calls).toSorted()).toEqual(['no error', 'tool-crashed']);
});

test('drafts and inputs are bounded', async () => {
  expect(await codeOf(alice.call('tools.add', draftOf('big', 'x'.repeat(70_000))))).toBe('invalid-input');
  expect(await codeOf(task('echo', { text: 'x'.repeat(9000) }))).toBe('invalid-input');
  const { tools } = await alice.call('tools.list');
  for (let count = tools.length; count < 100; count++)
    await alice.call('tools.add', draftOf(`t${count}`, '1'));
  expect(await codeOf(alice.call('tools.add', draftOf('one-more', '1')))).toBe('denied');
});
