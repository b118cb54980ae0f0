import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { cardFrom, cardOn, cardsOf, codeOf, failureOf, freeze } from './support.js';

const KEY = 'The spare key is under the blue flowerpot.';
const BREAD = 'The rye bread bakes for fifty minutes.';
let alice, bob, carol;

beforeAll(async () => {
  [alice, bob, carol] = await Promise.all([
    TestNode.start({
      files: { 'house/key.md': KEY, 'recipes/bread.md': BREAD },
      labels: { house: 'friends', recipes: 'friends' },
      settings: { 'limits.disclosurePercent': 100 },
    }),
    TestNode.start({ name: 'bob' }),
    TestNode.start({ name: 'carol' }),
  ]);
  await bond(alice, bob);
  await alice.call('rules.add', { effect: 'ask', kind: 'summary.read', pattern: 'house' });
});
afterAll(() => removeAll(alice, bob, carol));

async function held(question = 'Where is the spare key?') {
  const { outcome, request } = await bob.ask(alice, question);
  expect(outcome).toBe('pending');
  const card = (await alice.call('inbox')).items.findLast(({ call }) =>
    call.input.question?.startsWith(question.split('?')[0] + '?'),
  );
  return { card, id: card.id, collect: () => bob.call('wait', { request, timeout: 60 }) };
}

test('a card outlives a kill and is approved once; one that ran out meanwhile is expired', async () => {
  const [kept, late] = [await held(), await held('Where is the spare key hidden?')];
  await alice.down('SIGKILL');
  alice.withStore(({ cards }) => cards.save({ ...cards.get(late.id), deadline: Date.now() - 1 }));
  await alice.up();
  expect((await alice.call('inbox')).items).toEqual([kept.card]);

  const [first, second] = await Promise.allSettled([1, 2].map(() => alice.call('approve', { id: kept.id })));
  expect(second.reason).toMatchObject({
    code: 'already-decided',
    message: expect.stringContaining(`by owner at ${new Date(first.value.card.decidedAt).toISOString()}`),
  });
  expect(await kept.collect()).toMatchObject({ outcome: 'answered', answer: KEY });

  expect(await codeOf(alice.call('approve', { id: late.id }))).toBe('expired');
  expect(await late.collect()).toMatchObject({ outcome: 'expired', answer: null });
  expect((await alice.cli(['inbox', '--all'])).stdout).toContain('expired, not run');
});

test('the same question joins its card, and a denial carries its note to each asking', async () => {
  const [first, second] = [await held(), await held()];
  expect(second.card).toMatchObject({ id: first.id, repeats: 1 });
  await alice.call('deny', { id: first.id, note: 'Ask me on Sunday.' });
  for (const each of [first, second])
    expect(await each.collect()).toMatchObject({
      outcome: 'denied',
      answer: null,
      note: 'Ask me on Sunday.',
    });
});

test('an edit between the question and the answer fails the approval', async () => {
  const { id, collect } = await held();
  alice.write('house/key.md', 'The spare key is now in the red shed.');
  expect(await codeOf(alice.call('approve', { id }))).toBe('target-changed');
  expect(await codeOf(collect())).toBe('target-changed');
  alice.write('house/key.md', KEY);
  await alice.indexed();
});

test('a reply that changes between its approval and its collection does not leave', async () => {
  alice.write('house/plumber.md', 'The plumber comes on Mondays.');
  await alice.indexed();
  const question = 'When does the plumber come?';
  const { id, collect } = await held(question);
  // His node is down, so that it cannot collect before the change.
  await bob.down();
  await alice.call('approve', { id });
  // The note is unchanged and still his to read, so only the fingerprint tells that the card never showed this name.
  renameSync(join(alice.vault, 'house/plumber.md'), join(alice.vault, 'house/plumber we are suing.md'));
  await alice.indexed();
  await bob.up();
  expect(await codeOf(collect())).toBe('target-changed');

  const again = await held(question);
  await alice.call('approve', { id: again.id });
  expect((await again.collect()).sources).toMatchObject([{ path: 'house/plumber we are suing.md' }]);
});

test('"for" adds a rule that runs out, and beats the ask until then', async () => {
  const { id } = await held();
  expect(await codeOf(alice.call('approve', { id, always: true, for: '1h' }))).toBe('invalid-input');
  const { card, rules } = await alice.call('approve', { id, always: false, for: '1h' });
  expect(rules).toMatchObject([{ effect: 'allow', subject: bob.id, pattern: 'house' }]);
  expect(Math.round((rules[0].expires - card.decidedAt) / 60_000)).toBe(60);
  expect(await bob.ask(alice, 'Where is the spare key?')).toMatchObject({ answer: KEY });
  await alice.call('rules.remove', { id: rules[0].id });
});

test('"always" shows its rule first, and adds exactly that', async () => {
  const { id, card } = await held();
  const { status, stderr } = await alice.cli(['approve', id, '--always']);
  expect([status, stderr]).toEqual([0, expect.stringMatching(/This adds the rule: .*house/)]);
  const added = (await alice.call('rules.list')).rules.filter(({ effect }) => effect === 'allow');
  expect(added).toMatchObject([{ ...card.always[0], expires: null }]);
  expect(await bob.ask(alice, 'Where is the spare key?')).toMatchObject({ answer: KEY });
  await alice.call('rules.remove', { id: added[0].id });
});

test("escape codes and direction marks in a peer's or an agent's words stay text", async () => {
  const marks = ['\u001B[2J', '\u009B31m', '\u202E', '\u2066', '\r'];
  await held(`Where is the spare key? ${marks.join('')}`);
  await cardFrom(
    (await alice.connectAsAgent()).call('config.set', { key: 'name', value: `agent's${marks.join('')}` }),
  );
  for (const command of ['inbox', 'audit']) {
    const { stdout } = await alice.cli([command]);
    expect(stdout).toMatch(/spare key\? .*\[2J/);
    for (const mark of marks) expect(stdout).not.toContain(mark);
  }
});

test('a pause holds back a reply in flight, outlasts a kill, and ends only by the owner', async () => {
  const question = 'How long does the rye bread bake?';
  const thaw = freeze(await alice.pidOf('brain'));
  const asked = bob.ask(alice, question);
  try {
    // A listing needs no Brain, so its reply shows that the question before it has been let in.
    await bob.call('list', { peer: 'alice' });
    await (await alice.connectAsAgent()).call('pause', {});
  } finally {
    thaw();
  }
  const { request, ...reply } = await asked;
  expect(reply).toMatchObject({ outcome: 'queued', answer: null });
  expect((await alice.audit()).find((record) => record.asked?.question === question)).toMatchObject({
    error: 'paused',
    states: expect.arrayContaining(['answering']),
  });

  await alice.restart('SIGKILL');
  const id = await cardFrom((await alice.connectAsAgent()).call('resume', {}));
  expect(await bob.call('wait', { request, timeout: 0 })).toMatchObject({ outcome: 'queued', answer: null });
  await alice.call('approve', { id });
  expect(await bob.call('wait', { request })).toMatchObject({ answer: BREAD });
});

test('a kill while an approved call runs gives "unknown" and a notice, and no second run', async () => {
  const secrets = { invite: (await carol.call('invite')).invite };
  const id = await cardFrom((await alice.connectAsAgent()).call('join', secrets));
  expect(await codeOf(alice.call('approve', { id }))).toBe('invalid-input');
  const joins = async () =>
    (await alice.audit()).filter(({ intent, actor }) => intent === 'join' && actor === 'owner');
  const thaw = freeze(await carol.pidOf('core'));
  try {
    const approving = codeOf(alice.call('approve', { id, secrets }));
    // The card is running one commit before the call has its record and begins.
    await expect.poll(joins).toHaveLength(1);
    expect(await cardOn(alice, id)).toMatchObject({ state: 'running' });
    await alice.down('SIGKILL');
    expect(await approving).toBe('not-running');
  } finally {
    thaw();
  }
  await alice.up();
  expect(await cardOn(alice, id)).toMatchObject({ state: 'unknown' });
  expect((await cardsOf(alice)).filter(({ kind }) => kind === 'notice')).toMatchObject([
    { state: 'pending', reason: expect.stringContaining(id) },
  ]);
  expect(await codeOf(alice.call('approve', { id, secrets }))).toBe('already-decided');
  expect(await joins()).toHaveLength(1);
});

test("a revoked peer's card is void, also after a restart", async () => {
  const { id } = await held();
  await alice.call('revoke', { peer: 'bob' });
  await alice.restart();
  expect(await failureOf(alice.call('approve', { id }))).toMatchObject({
    code: 'already-decided',
    message: expect.stringContaining('void'),
  });
  expect((await alice.call('peers.list')).peers.map((peer) => peer.id)).not.toContain(bob.id);
});
