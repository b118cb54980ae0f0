// Stories of what users do, which together take every transition of four machines. None sends a machine an event.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { approvalMachine } from '../../src/machines/approval.ts';
import { bondMachine } from '../../src/machines/bond.ts';
import { conversationMachine } from '../../src/machines/conversation.ts';
import { requestMachine } from '../../src/machines/request.ts';
import { LIMITS } from '../../src/protocol/limits.ts';
import { newId } from '../../src/system/random-id.ts';
import { cardFrom, cardOn, codeOf, freeze } from '../features/access/support.js';
import { TestNode } from '../support/node.js';
import { upInProcess, watchTransitions } from '../support/transitions.js';
import { install } from '../features/tools/support.js';
import { neighbour } from './neighbour.js';

const FERRY = 'The ferry leaves at nine.';
const BOILER = 'The boiler is serviced in March.';
const { taken, notTaken } = watchTransitions();
let alice, agent;

beforeAll(async () => {
  const files = {
    'ferry.md': FERRY,
    'boiler.md': BOILER,
    'tram.md': 'The tram stops at the market.',
    'diary.md': 'The safe is behind the sauna.',
  };
  alice = await TestNode.create({ files, labels: { '.': 'friends', 'diary.md': 'private' } });
  await upInProcess(alice);
  await alice.call('rules.add', { effect: 'ask', kind: 'summary.read', pattern: 'boiler.md' });
  await install(alice, 'double', 'export default ({ number }) => 2 * number;');
  await install(alice, 'broken', 'export default () => { throw new Error(); };');
  agent = await alice.connectAsAgent();
});
afterAll(() => alice?.remove());

const newInvite = async () => (await alice.call('invite')).invite;
const cardOf = async ({ id }) => (await alice.call('inbox')).items.find(({ asker }) => asker === id);
const stateOf = async ({ id }) => (await cardOn(alice, id)).state;
const letTimeRunOut = ({ id }) =>
  alice.withStore(({ cards }) => cards.save({ ...cards.get(id), deadline: Date.now() }));

async function stranger() {
  const peer = await neighbour(`bob ${newId(4)}`, alice);
  onTestFinished(peer.stop);
  return peer;
}

async function friend() {
  const peer = await stranger();
  expect(await peer.join(await newInvite())).toMatchObject({ outcome: 'bonded' });
  return peer;
}

/** Returns the function that sends the request. Each call is a retry of the same one. */
function request(peer, intent, body) {
  const id = newId(8);
  return () => peer.send(intent, { request: id, ...body });
}

const ask = (peer, question = 'When does the ferry leave?') => request(peer, 'summary.read', { question })();
const answered = (answer) => ({ outcome: 'answered', content: { answer } });

/** A new friend's request, which waits on a card. */
async function held(intent = 'summary.read', body = { question: 'When is the boiler serviced?' }) {
  const bob = await friend();
  const retry = request(bob, intent, body);
  expect(await retry()).toMatchObject({ outcome: 'pending' });
  return { bob, retry, card: await cardOf(bob) };
}

/** Holds up one of Alice's processes until `meanwhile` is over. */
async function whileSlow(role, meanwhile) {
  const thaw = freeze(await alice.pidOf(role));
  try {
    await meanwhile();
  } finally {
    thaw();
  }
}

/** The reply to a question whose passages were found before `change`, and whose draft came after. */
async function askAcross(peer, question, change) {
  let reply;
  await whileSlow('brain', async () => {
    const from = taken.length;
    reply = ask(peer, question);
    await expect.poll(() => taken.slice(from)).toContain('request: retrieving, FOUND -> answering');
    await change();
  });
  return reply;
}

describe('a question', () => {
  test('from a friend is answered, and from a stranger denied', async () => {
    expect(await ask(await friend())).toMatchObject(answered(FERRY));
    expect(await ask(await stranger())).toEqual({ outcome: 'denied' });
  });

  test('is "not found" where no note has its words, none answers it, or the note is hidden', async () => {
    const bob = await friend();
    expect(await ask(bob, 'Where is the safe?')).toEqual({ outcome: 'not-found' });
    expect(await ask(bob, 'Which composer painted the ferry purple in Lisbon?')).toEqual({
      outcome: 'not-found',
    });
    expect(await request(bob, 'file.read', { path: 'diary.md' })()).toEqual({ outcome: 'not-found' });
  });

  test('is "not found" if Alice hides the note while the reply is drafted', async () => {
    const [bob, question] = [await friend(), 'Where does the tram stop?'];
    expect(await ask(bob, question)).toMatchObject({ outcome: 'answered' });
    const hide = () => alice.call('label', { path: 'tram.md', sensitivity: 'private' });
    expect(await askAcross(bob, question, hide)).toEqual({ outcome: 'not-found' });
  });

  test('is denied if Alice revokes the friend while the reply is drafted', async () => {
    const bob = await friend();
    const revoke = () => alice.call('revoke', { peer: bob.id });
    expect(await askAcross(bob, undefined, revoke)).toEqual({ outcome: 'denied' });
  });
});

describe('a card', () => {
  test('releases its reply once approved, also across a restart', async () => {
    const { retry, card } = await held();
    await alice.call('approve', { id: card.id });
    await alice.restart();
    agent = await alice.connectAsAgent();
    expect(await retry()).toMatchObject(answered(BOILER));
    expect(await stateOf(card)).toBe('done');
  });

  test("gives the friend Alice's note when she denies it", async () => {
    const { retry, card } = await held();
    await alice.call('deny', { id: card.id, note: 'Ask me on Sunday.' });
    expect(await retry()).toEqual({ outcome: 'denied', note: 'Ask me on Sunday.' });
  });

  test('expires if Alice does not answer, and also if the friend does not come back', async () => {
    const [unanswered, uncollected] = [await held(), await held()];
    await alice.call('approve', { id: uncollected.card.id });
    for (const { retry, card } of [unanswered, uncollected]) {
      letTimeRunOut(card);
      expect(await retry()).toEqual({ outcome: 'expired' });
      expect(await codeOf(alice.call('approve', { id: card.id }))).toBe('expired');
    }
  });

  test('is void once its friend is revoked, whether approved or not', async () => {
    const [waiting, approved] = [await held(), await held()];
    await alice.call('approve', { id: approved.card.id });
    for (const { bob, retry, card } of [waiting, approved]) {
      await alice.call('revoke', { peer: bob.id });
      expect([await retry(), await stateOf(card)]).toEqual([{ outcome: 'denied' }, 'void']);
    }
  });

  test('runs a tool when the friend comes back, and tells of one that fails', async () => {
    const working = await held('task.submit', { tool: 'double', input: { number: 21 } });
    const failing = await held('task.submit', { tool: 'broken', input: {} });
    for (const { card } of [working, failing]) await alice.call('approve', { id: card.id });
    expect(await working.retry()).toMatchObject({ outcome: 'answered', content: { output: 42 } });
    expect(await failing.retry()).toMatchObject({ outcome: 'error', code: 'tool-failed' });
    expect([await stateOf(working.card), await stateOf(failing.card)]).toEqual(['done', 'failed']);
  });

  test("lets an agent's command through once", async () => {
    const cwd = join(alice.folder, 'project');
    mkdirSync(cwd);
    await alice.call('workspaces.add', { path: cwd });
    const actions = [{ type: 'command', text: 'npm publish' }];
    const publish = () => agent.call('toolcall.decide', { agent: 'test', cwd, actions, waitSeconds: 0 });
    await alice.call('approve', { id: (await publish()).card });
    expect([(await publish()).decision, (await publish()).decision]).toEqual(['allow', 'pending']);
  });

  test('cannot be approved once its note is hidden, and the friend finds nothing', async () => {
    const { retry, card } = await held();
    await alice.call('label', { path: 'boiler.md', sensitivity: 'private' });
    expect(await codeOf(alice.call('approve', { id: card.id }))).toBe('target-changed');
    expect(await retry()).toEqual({ outcome: 'not-found' });
  });

  test('that a crash caught running is reported, and not run again', async () => {
    const carol = await TestNode.start({ name: 'carol' });
    onTestFinished(() => carol.remove());
    const secrets = { invite: await newInvite() };
    const id = await cardFrom((await carol.connectAsAgent()).call('join', secrets));
    await whileSlow('diplomat', async () => {
      const approving = codeOf(carol.call('approve', { id, secrets }));
      await expect.poll(() => cardOn(carol, id)).toMatchObject({ state: 'running' });
      await carol.down('SIGKILL');
      expect(await approving).toBe('not-running');
    });
    await upInProcess(carol);
    expect((await carol.call('inbox')).items).toMatchObject([
      { kind: 'notice', reason: expect.stringContaining(id) },
    ]);
    expect(await codeOf(carol.call('approve', { id, secrets }))).toBe('already-decided');
  });
});

describe('an asker', () => {
  test('over its rate is refused, with or without a question in flight, and others are not', async () => {
    const [bob, dave] = [await friend(), await friend()];
    const setRate = (value) => alice.call('config.set', { key: 'limits.requestsPerMinute', value });
    await setRate('1');
    onTestFinished(() => setRate('6000'));
    const askTooSoon = async () =>
      expect(await ask(bob)).toMatchObject({ outcome: 'error', code: 'rate-limited' });
    expect(await askAcross(bob, undefined, askTooSoon)).toMatchObject(answered(FERRY));
    await askTooSoon();
    expect(await ask(dave)).toMatchObject(answered(FERRY));
  });

  test('with too much in flight is told that the node is busy, and the rest is served', async () => {
    const askOwn = () => alice.ask('self', 'When does the ferry leave?');
    let results;
    await whileSlow('brain', async () => {
      results = Array.from({ length: LIMITS.requestsInFlightPerPeer + 1 }, askOwn);
      // Calls that come together may pass each other in the gate, so it need not be the last.
      expect(await codeOf(Promise.race(results))).toBe('busy');
    });
    const served = (await Promise.allSettled(results)).flatMap(({ value }) => value?.answer ?? []);
    expect(served).toEqual(Array(LIMITS.requestsInFlightPerPeer).fill(FERRY));
  });
});

describe('a bond', () => {
  const bondOf = async ({ id }) =>
    (await alice.call('peers.list', { all: true })).peers.find((peer) => peer.id === id)?.state;

  async function knocker() {
    const peer = await stranger();
    expect(await peer.knock()).toMatchObject({ outcome: 'pending' });
    return peer;
  }

  async function refusedKnocker() {
    const peer = await knocker();
    await alice.call('deny', { id: (await cardOf(peer)).id });
    expect(await peer.knock()).toMatchObject({ outcome: 'error', code: 'denied' });
    return peer;
  }

  async function revokedFriend() {
    const peer = await friend();
    await alice.call('revoke', { peer: peer.id });
    expect(await bondOf(peer)).toBe('revoked');
    return peer;
  }

  async function friendWithCopiedKey() {
    const peer = await friend();
    expect(await peer.rotateAnotherWay()).toMatchObject({ code: 'unknown-key' });
    expect(await bondOf(peer)).toBe('frozen');
    return peer;
  }

  // A restart gives back what the strangers of the stories above have spent of this host's rate.
  beforeAll(() => alice.restart());

  describe.each([
    ['a stranger', stranger],
    ['someone whose knock waits', knocker],
    ['someone whose knock was denied', refusedKnocker],
    ['a friend', friend],
    ['a revoked friend', revokedFriend],
    ['a friend whose bond is frozen', friendWithCopiedKey],
  ])('with %s', (_who, meet) => {
    test.each([
      ["they use Alice's new invite", async (peer) => peer.join(await newInvite())],
      ['Alice uses theirs', (peer) => alice.call('join', { invite: peer.invite() })],
    ])('stands once %s', async (_how, makeBond) => {
      const peer = await meet();
      await makeBond(peer);
      expect(await ask(peer)).toMatchObject(answered(FERRY));
      expect(await cardOf(peer)).toBeUndefined();
    });
  });

  test('is not renewed by an invite from before it was revoked or frozen', async () => {
    const older = await newInvite();
    for (const peer of [await revokedFriend(), await friendWithCopiedKey()])
      expect(await peer.join(older)).toMatchObject({ outcome: 'error', code: 'denied' });
  });

  test('that is frozen can be revoked', async () => {
    const peer = await friendWithCopiedKey();
    expect((await alice.call('revoke', { peer: peer.id })).peer.state).toBe('revoked');
  });

  test('is made by approving a knock, which may come again after the first has expired', async () => {
    const peer = await knocker();
    letTimeRunOut(await cardOf(peer));
    await expect.poll(() => bondOf(peer)).toBeUndefined();
    expect(await peer.knock()).toMatchObject({ outcome: 'pending' });
    await alice.call('approve', { id: (await cardOf(peer)).id });
    expect(await ask(peer)).toMatchObject(answered(FERRY));
  });

  test('is refused for good by revoking the knocker', async () => {
    const peer = await knocker();
    await alice.call('revoke', { peer: peer.id });
    expect(await peer.knock()).toMatchObject({ outcome: 'error', code: 'denied' });
    expect(await cardOf(peer)).toBeUndefined();
  });
});

test('the stories took every transition', () => {
  expect(notTaken(requestMachine, conversationMachine, approvalMachine, bondMachine)).toEqual([]);
});
