// The real Core and the workers' real handlers in one process, so that each job can be seen and tampered with.
import { rmSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { createBrainHandlers } from '../../src/confined/brain/handlers.ts';
import { createVaultHandlers } from '../../src/confined/vault/handlers.ts';
import { openCore } from '../../src/core/open.ts';
import { revoke, setLevel } from '../../src/features/peers/bonds.ts';
import { issueInvite } from '../../src/features/peers/invitations.ts';
import { receive } from '../../src/features/peers/reception.ts';
import { greet } from '../../src/features/peers/send.ts';
import { Meaning } from '../../src/features/sharing/meaning.ts';
import { ModelTurns } from '../../src/features/sharing/writing-model.ts';
import { OWNER } from '../../src/gate/principal.ts';
import { scopeOf } from '../../src/gate/scopes.ts';
import { TestNode } from '../support/node.js';
import { newSender, replyIn, summaryRead } from '../support/signing-peer.js';

const QUESTION = 'When does the ferry leave?';
const FERRY = 'The ferry to the island leaves at 07:15.';
const HIDDEN = /Bergen|Resignation|kelp-harbour-9/;
const bob = newSender('bob');
let node, core, close, jobs, tampering, sent;

function recordingQueue(handlers) {
  return {
    async call(kind, input) {
      if (kind === 'search' || kind === 'pick') jobs.push({ kind, input });
      const honest = (given = input) => handlers[kind](given);
      return tampering[kind] ? tampering[kind](honest, input) : honest();
    },
  };
}

async function deliver(sender, payload) {
  const answer = await receive(core, { transport: sender.transport }, payload);
  return Buffer.isBuffer(answer) ? replyIn(answer) : answer;
}

const send = (sender, message = summaryRead(QUESTION), changes) =>
  deliver(sender, sender.sign(node.id, message, changes));
const befriend = (sender) => send(sender, sender.joinWith(issueInvite(core, 'friend').invite));
const brainInput = () => JSON.stringify(jobs.filter(({ kind }) => kind === 'pick'));

beforeAll(async () => {
  node = await TestNode.create({
    files: {
      'trips/ferry.md': `${FERRY}\nThe booking password is kelp-harbour-9.\n`,
      'diary.md': '# Resignation\n\nWhen the ferry leaves, I leave for Bergen.\n',
    },
    labels: { trips: 'friends' },
  });
  ({ core, close } = openCore(node.home));
  const vault = recordingQueue(createVaultHandlers({ vault: node.vault, index: node.home.index }));
  const link = {
    send: (_to, payload) => Promise.resolve(sent.push(payload) && Buffer.alloc(0)),
  };
  const brain = recordingQueue(createBrainHandlers());
  core.running = {
    link,
    processes: { vault },
    meaning: new Meaning(core, vault, brain),
    modelTurns: new ModelTurns(core.store, brain),
  };
  tampering = {};
  core.documents.attach(vault);
  await befriend(bob);
});
beforeEach(async () => {
  [jobs, tampering, sent] = [[], {}, []];
  core.store.labels.set('trips', 'friends', 'owner');
  await core.documents.refresh();
});
afterAll(async () => {
  core.documents.detach();
  close();
  await node.remove();
});

describe('P2: decided before a worker hears of it', () => {
  test("a friend's question makes one search and one pick, and its replay makes none", async () => {
    const payload = bob.sign(node.id, summaryRead(QUESTION));
    expect((await deliver(bob, payload)).content.answer).toContain(FERRY);
    expect(await deliver(bob, payload)).toMatchObject({ code: 'replay' });
    expect(jobs.map(({ kind }) => kind)).toEqual(['search', 'pick']);
  });

  test('a stranger, a blocked peer and a faulty envelope queue no job', async () => {
    const [stranger, blocked] = [newSender('carol'), newSender('dave')];
    await befriend(blocked);
    setLevel(core, core.store.peers.get(blocked.id), 'blocked');
    const forged = bob.sign(node.id, summaryRead(QUESTION)).fill(1, 32, 40);

    expect(await send(stranger)).toEqual({ outcome: 'denied' });
    expect(await send(blocked)).toEqual({ outcome: 'denied' });
    expect(await deliver(bob, forged)).toMatchObject({ code: 'bad-signature' });
    expect(await send(stranger, undefined, { from: bob.id })).toMatchObject({ code: 'unknown-key' });
    expect(await send(bob, undefined, { to: stranger.id })).toMatchObject({ code: 'wrong-recipient' });
    expect(await send(bob, undefined, { extra: 1 })).toMatchObject({ code: 'unknown-field' });
    expect(await send(bob, undefined, { time: 0 })).toMatchObject({ code: 'clock-skew' });
    expect(jobs).toEqual([]);
  });

  test.each(['search', 'pick'])("a failed %s sends an error, without the fault's own words", async (kind) => {
    tampering[kind] = () => Promise.reject(new Error('Bergen'));
    const reply = await send(bob);
    expect(reply).toMatchObject({ outcome: 'error', code: 'internal' });
    expect(reply.message).not.toMatch(HIDDEN);
  });
});

describe('P3: the Brain gets only what the asker may learn', () => {
  test('even after the owner asked the same question', async () => {
    await core.conversations.serve(OWNER, { message: summaryRead(QUESTION) });
    for (const word of HIDDEN.source.split('|')) expect(brainInput()).toContain(word);
    jobs = [];
    await send(bob);
    expect(brainInput()).toContain(FERRY);
    expect(brainInput()).not.toMatch(HIDDEN);
  });

  test('the Vault is asked to search the visible notes alone', async () => {
    await send(bob);
    expect(jobs[0].input.scope).toBe(scopeOf([core.store.documents.at('trips/ferry.md')]).bitmap);
  });

  test('even when the Vault ignores the scope', async () => {
    let returned;
    tampering.search = (honest, input) =>
      (returned = honest({ ...input, scope: scopeOf(core.store.documents.indexed()).bitmap }));
    const reply = await send(bob);
    expect(JSON.stringify(returned)).toContain('Bergen');
    expect(brainInput()).not.toMatch(HIDDEN);
    expect(reply.content.sources).toEqual([{ path: 'trips/ferry.md', line: 1 }]);
  });

  test('a secret that the Vault failed to redact stops at the exit gate', async () => {
    tampering.search = (honest, input) => honest({ ...input, view: 'owner' });
    const reply = await send(bob, summaryRead('What is the booking password?'));
    expect(reply.content.answer).toContain('[redacted]');
    expect(reply.content.answer).not.toMatch(HIDDEN);
  });

  test('a Brain cannot pick what it was not given, nor pass the cap', async () => {
    tampering.pick = () => ({ picks: [[9, 0]] });
    expect(await send(bob)).toMatchObject({ outcome: 'error', code: 'internal' });
    tampering.pick = () => ({ picks: Array.from({ length: 64 }, () => [0, 0]) });
    expect((await send(bob)).content.answer.length).toBeLessThanOrEqual(400);
  });
});

describe('P4: a change counts for a request under way', () => {
  const whileThinking = (change) => (tampering.pick = (honest) => (change(), honest()));

  test('a note made private while the Brain works', async () => {
    whileThinking(() => core.store.labels.set('trips', 'private', 'owner'));
    expect(await send(bob)).toEqual({ outcome: 'not-found' });
  });

  test('a note deleted while the Brain works', async () => {
    node.write('trips/tram.md', 'The tram is yellow.\n');
    await core.documents.refresh();
    expect(await send(bob, summaryRead('tram'))).toMatchObject({ outcome: 'answered' });
    whileThinking(() => rmSync(`${node.vault}/trips/tram.md`));
    expect(await send(bob, summaryRead('tram'))).toEqual({ outcome: 'not-found' });
  });

  test('a peer blocked while the Brain works', async () => {
    const erin = newSender('erin');
    await befriend(erin);
    whileThinking(() => setLevel(core, core.store.peers.get(erin.id), 'blocked'));
    expect(await send(erin)).toEqual({ outcome: 'denied' });
  });

  test('a peer revoked while the Brain works', async () => {
    const fred = newSender('fred');
    await befriend(fred);
    whileThinking(() => revoke(core, core.store.peers.get(fred.id)));
    expect(await send(fred)).toEqual({ outcome: 'denied' });
  });

  test('a peer lowered while the Brain works', async () => {
    const gina = newSender('gina');
    await befriend(gina);
    const setTo = (level) => setLevel(core, core.store.peers.get(gina.id), level);
    setTo('trusted');
    core.store.labels.set('trips', 'trusted', 'owner');
    expect(await send(gina)).toMatchObject({ outcome: 'answered' });
    whileThinking(() => setTo('friend'));
    expect(await send(gina, summaryRead(`${QUESTION} Please.`))).toEqual({ outcome: 'not-found' });
  });

  test('a retry does not get the stored answer from a note made private since', async () => {
    const message = summaryRead(QUESTION);
    expect(await send(bob, message)).toMatchObject({ outcome: 'answered' });
    core.store.labels.set('trips', 'private', 'owner');
    expect(await send(bob, message)).toEqual({ outcome: 'not-found' });
  });
});

test("P5: the node's own message is not sent unless it was recorded", async () => {
  const { database, peers } = core.store;
  await expect(greet(core, peers.get(bob.id))).rejects.toMatchObject({ code: 'malformed' });
  expect(sent).toHaveLength(1);
  database.run("create trigger full_disk before insert on audit begin select raise(abort, 'full'); end");
  onTestFinished(() => void database.run('drop trigger full_disk'));
  await expect(greet(core, peers.get(bob.id))).rejects.toThrow('full');
  expect(sent).toHaveLength(1);
});
