import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond, removeAll, runCli, TestNode } from '../../support/node.js';

const QUESTION = 'How long does sourdough bread bake?';
const ANSWERED = ['deciding', 'allow', 'retrieving', 'answering', 'disclosing', 'answered'];

let alice, bob, answered;

beforeAll(async () => {
  const files = {
    'recipes/bread.md': 'Sourdough bread bakes for forty minutes.',
    'recipes/jam.md': 'Plum jam sets overnight.',
    'recipes/family/cake.md': '---\nsensitivity: private\n---\nThe cake takes rum.',
    'diary/may.md': 'The safe is behind the painting.',
  };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { recipes: 'friends' } }),
    TestNode.start({ name: 'bob' }),
  ]);
  await Promise.all([bond(alice, bob), alice.indexed()]);
  await bob.ask('alice', QUESTION);
  answered = (await alice.audit()).findLast((record) => record.responseType === 'summary');
  await bob.ask('alice', 'Where is the safe?');
});
afterAll(() => removeAll(alice, bob));

const preview = (method, input) => alice.call('review.change', { change: { method, input } });
const stored = () =>
  alice.withStore(({ database }) =>
    ['audit', 'rules', 'labels', 'cards'].map((table) => database.all(`select * from ${table}`)),
  );

test('machines come with their guards and counts', async () => {
  const { machines } = await alice.call('review.machines');
  const { request, bond: bonds } = Object.fromEntries(machines.map((each) => [each.name, each]));
  expect(request.counts).toEqual({ answered: 1, 'not-found': 1, done: 1 });
  expect(bonds.counts).toEqual({ bonded: 1 });
  expect(request.transitions).toContainEqual({
    from: 'deciding',
    to: 'allow',
    event: 'decided',
    guard: 'if the Bond Engine allows it',
  });
  expect(request.transitions).toContainEqual({ from: null, to: 'failed', event: 'failed', guard: null });
});

test('a record is traced, and one that is not there is refused', async () => {
  expect(await alice.call('review.record', { sequence: answered.sequence })).toMatchObject({
    states: ANSWERED,
    rules: ['default:friend'],
    documents: ['recipes/bread.md'],
  });
  const { json } = await alice.cli(['review', 'record', String(answered.sequence), '--json']);
  expect(json.states).toEqual(ANSWERED);
  await expect(alice.call('review.record', { sequence: 9999 })).rejects.toMatchObject({ code: 'not-found' });
});

test.each([
  [{ peer: 'bob', operation: 'summary.read', question: QUESTION }, ANSWERED, 'default:friend'],
  [{ level: 'trusted', operation: 'summary.read', question: QUESTION }, ANSWERED, 'default:trusted'],
  [
    { operation: 'summary.read', question: 'Where is the safe?' },
    ['deciding', 'allow', 'retrieving', 'not-found'],
    'default:friend',
  ],
  [{ level: 'stranger', operation: 'summary.read' }, ['deciding', 'deny'], 'limit:no-bond'],
  [
    { level: 'stranger', operation: 'bond.request' },
    ['deciding', 'challenge', 'acting', 'done'],
    'default:stranger',
  ],
])('%j is traced, and nothing is stored', async (request, states, rule) => {
  const before = stored();
  expect(await alice.call('review.request', request)).toMatchObject({ states, rules: [rule] });
  expect(stored()).toEqual(before);
});

test('the matrix counts what each asker may read, front matter included', async () => {
  const { askers, folders } = await alice.call('review.matrix');
  expect(folders.map(({ path }) => path)).toEqual(['.', 'diary', 'recipes']);
  expect(
    folders[2].cells[askers.indexOf('bob')].map(({ allowed, asked, of }) => [allowed, asked, of]),
  ).toEqual([
    [2, 0, 3],
    [2, 0, 3],
    [0, 2, 3],
    [0, 2, 3],
  ]);
});

test('a label is previewed with its gains and the assertion that it breaks, and is not saved', async () => {
  await alice.call('assertions.add', { peer: 'bob', path: 'diary' });
  const before = stored();
  const { access, broken } = await preview('label', { path: 'diary', sensitivity: 'friends' });
  expect(access).toContainEqual({
    who: 'a new friend',
    operation: 'summary.read',
    before: 'deny',
    after: 'allow',
    count: 1,
    examples: ['diary/may.md'],
  });
  expect(broken).toMatchObject([{ who: 'bob', path: 'diary' }]);
  expect(stored()).toEqual(before);
  expect(
    await alice.call('review.request', { operation: 'summary.read', path: 'diary/may.md' }),
  ).toMatchObject({ decision: 'deny' });
});

test('adding and removing a rule are previewed with the past requests that they bear on', async () => {
  const input = { effect: 'deny', kind: 'read', pattern: 'recipes/bread.md', peer: 'bob' };
  const adding = await preview('rules.add', input);
  expect(adding.access.map(({ who, examples }) => `${who} ${examples}`)).toEqual(
    Array(4).fill('bob recipes/bread.md'),
  );
  expect(adding.past).toMatchObject([{ sequence: answered.sequence, before: 'allow', after: 'deny' }]);
  const { rule } = await alice.call('rules.add', input);
  expect(await preview('rules.remove', { id: rule.id })).toMatchObject({
    past: [{ before: 'deny', after: 'allow' }],
    unanswered: 1,
  });
  await alice.call('rules.remove', { id: rule.id });
  await expect(preview('rules.remove', { id: rule.id })).rejects.toMatchObject({ code: 'not-found' });
});

test("an agent's command is traced, and replayed against a new rule", async () => {
  const [text, cwd] = ['git push', bob.vault];
  expect(await alice.call('review.command', { text, cwd })).toMatchObject({
    machine: 'request',
    states: ['deciding', 'approval-required', 'pending'],
  });
  await alice.call('toolcall.decide', {
    agent: 'test',
    cwd,
    actions: [{ type: 'command', text }],
    waitSeconds: 0,
  });
  const { past } = await preview('rules.add', { effect: 'deny', kind: 'command', pattern: text });
  expect(past).toMatchObject([{ what: 'run git push', before: 'approval-required', after: 'deny' }]);
});

test.each(['recipes/jam.md', 'diary/may.md', 'nowhere.md'])(
  'a made-up request for %s goes as the real one does',
  async (path) => {
    const { states } = await alice.call('review.request', { peer: 'bob', operation: 'snippet.read', path });
    await bob.call('quote', { peer: 'alice', path, question: 'When does plum jam set?' });
    expect(states).toEqual((await alice.audit()).findLast((record) => record.asked?.path === path).states);
  },
);

test('"machines" prints Mermaid without a node', async () => {
  const home = ['--home', '/nonexistent'];
  expect((await runCli(['machines', 'trigger', ...home])).stdout).toContain(
    'draft --> active: enable, if it has a secret',
  );
  expect((await runCli(['machines', 'toaster', '--json', ...home])).stdout).toContain('"not-found"');
});
