// The real Core and the Vault's real handlers in one process, so that each job can be seen and tampered with.
import { hash, randomBytes } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { setLevel } from '../../../src/features/peers/bonds.ts';
import { issueInvite } from '../../../src/features/peers/invitations.ts';
import { receive } from '../../../src/features/peers/reception.ts';
import { openCore } from '../../../src/core/open.ts';
import { parseVerifiedEnvelope, verifyPayload } from '../../../src/identity/envelope.ts';
import { pullChunk } from '../../../src/features/peers/file-chunks.ts';
import { attach } from '../../../src/protocol/attachment.ts';
import { LIMITS } from '../../../src/protocol/limits.ts';
import { newId } from '../../../src/system/random-id.ts';
import { approveCard } from '../../../src/actors/approvals.ts';
import { OWNER } from '../../../src/gate/principal.ts';
import { createVaultHandlers } from '../../../src/confined/vault/handlers.ts';
import { TestNode } from '../../support/node.js';
import { newSender, replyIn } from '../../support/signing-peer.js';

const FILM = randomBytes(LIMITS.chunkBytes + 5);
const NUMBERED = Array.from({ length: LIMITS.cardsPerAsker }, (_, number) => `shared/${number}.bin`);
let node, core, close, bob, jobs, tampering, peersAttachment, peersReply;

async function send(message, sender = bob) {
  const answer = await receive(core, { transport: sender.transport }, sender.sign(node.id, message));
  return Buffer.isBuffer(answer) ? replyIn(answer) : answer;
}

async function newFriend() {
  const friend = newSender(`friend-${newId(2)}`);
  await send(friend.joinWith(issueInvite(core, 'friend').invite), friend);
  return friend;
}

const read = (path, request = newId(8)) => send({ intent: 'file.read', body: { request, path } });
const chunk = (request, index, sender) => send({ intent: 'file.chunk', body: { request, index } }, sender);

async function approvedFilm() {
  const request = newId(8);
  await read('shared/film.bin', request);
  expect(await chunk(request, 0)).toMatchObject({ code: 'denied' });
  await approveCard(core, { id: core.store.requests.get(bob.id, request).card }, OWNER);
  await read('shared/film.bin', request);
  return request;
}

beforeAll(async () => {
  const files = Object.fromEntries([...NUMBERED, 'diary.bin'].map((path) => [path, path]));
  node = await TestNode.create({ files: { ...files, 'shared/film.bin': FILM } });
  ({ core, close } = openCore(node.home));
  const handlers = createVaultHandlers({ vault: node.vault, index: node.home.index });
  const vault = {
    async call(kind, input) {
      if (kind === 'examine' || kind === 'chunk') jobs.push(kind);
      return (tampering[kind] ?? handlers[kind])(input, handlers[kind]);
    },
  };
  const link = {
    async send(_to, payload) {
      const { id } = parseVerifiedEnvelope(verifyPayload(payload).signed);
      return attach(
        bob.sign(node.id, { intent: 'reply', body: { envelope: id, reply: peersReply } }),
        peersAttachment,
      );
    },
  };
  core.running = { link, processes: { vault } };
  tampering = {};
  core.documents.attach(vault);
  await core.documents.refresh();
});
beforeEach(async () => {
  [jobs, tampering] = [[], {}];
  core.store.labels.set('shared', 'friends', 'owner');
  core.store.settings.set('limits.requestsPerMinute', 6000);
  bob = await newFriend();
});
afterAll(async () => {
  core.documents.detach();
  close();
  await node.remove();
});

test('a hidden, missing or unindexed path makes no job, and ".." is audited', async () => {
  node.write('shared/new.md', 'Not indexed yet.');
  tampering.index = () => ({ files: [] });
  await core.documents.refresh();
  for (const path of ['diary.bin', 'shared/missing.bin', 'shared/new.md'])
    expect(await read(path)).toEqual({ outcome: 'not-found' });
  expect(await read('shared/../diary.bin')).toMatchObject({ code: 'invalid-path' });
  expect(core.store.database.get('select record from audit order by sequence desc').record).toContain(
    'invalid-path',
  );
  expect([jobs, core.store.cards.openFor(bob.id)]).toEqual([[], []]);
});

test('a file is hashed once however often it is asked for, and not at all past the card cap', async () => {
  await Promise.all([read(NUMBERED[0]), read(NUMBERED[0])]);
  expect((await read(NUMBERED[0])).outcome).toBe('pending');
  expect(jobs).toEqual(['examine']);
  for (const path of NUMBERED) await read(path);
  jobs = [];
  expect(await read('shared/film.bin')).toMatchObject({ code: 'too-many-cards' });
  expect(jobs).toEqual([]);
});

test('other bytes from the Vault do not leave', async () => {
  const request = await approvedFilm();
  expect((await chunk(request, 1)).attachment).toEqual(FILM.subarray(-5));
  tampering.chunk = () => ({ attachment: Buffer.from('diary') });
  expect(await chunk(request, 1)).toMatchObject({ code: 'target-changed' });
});

test('each chunk is decided again, after the Vault has read it', async () => {
  const request = await approvedFilm();
  expect(await chunk(request, 1, await newFriend())).toMatchObject({ code: 'not-found' });
  expect(await chunk(request, 2)).toMatchObject({ code: 'malformed' });
  const meanwhile = (change) => {
    tampering.chunk = (input, honest) => honest(input).finally(change);
    return chunk(request, 1);
  };
  expect(await meanwhile(() => core.store.labels.set('shared', 'private', 'owner'))).toMatchObject({
    code: 'not-found',
  });
  core.store.labels.set('shared', 'friends', 'owner');
  expect((await meanwhile(() => {})).outcome).toBe('answered');
  expect(await meanwhile(() => setLevel(core, core.store.peers.get(bob.id), 'blocked'))).toMatchObject({
    code: 'denied',
  });
});

test('approved chunks are free of the rate, and no others', async () => {
  const request = await approvedFilm();
  core.store.settings.set('limits.requestsPerMinute', 1);
  for (let pulls = 0; pulls < 5; pulls++) expect((await chunk(request, 1)).outcome).toBe('answered');
  await chunk(newId(8), 0);
  expect(await chunk(newId(8), 0)).toMatchObject({ code: 'rate-limited' });
});

test("a peer's reply of the wrong type, or over the size limit, is refused", async () => {
  async function answeredWith(content) {
    peersReply = { outcome: 'answered', content };
    const message = { intent: 'file.read', body: { request: newId(8), path: 'map.pdf' } };
    return (await core.outbox.post(core.store.peers.get(bob.id), message, 'owner', null)).reply;
  }
  const file = { type: 'file', size: LIMITS.fileBytes, sha256: '0'.repeat(64) };
  expect((await answeredWith(file)).outcome).toBe('answered');
  expect(await answeredWith({ ...file, size: file.size + 1 })).toMatchObject({ code: 'malformed' });
  expect(await answeredWith({ type: 'summary', answer: 'Hello.', sources: [] })).toMatchObject({
    code: 'malformed',
  });
});

test("a peer's chunk counts only with the bytes that its signed hash names", async () => {
  const request = newId(8);
  const bytes = Buffer.from('map\0');
  const described = { size: bytes.length, sha256: hash('sha256', bytes) };
  peersReply = { outcome: 'answered', content: { type: 'file', ...described } };
  const message = { intent: 'file.read', body: { request, path: 'map.pdf' } };
  await core.outbox.post(core.store.peers.get(bob.id), message, 'owner', { out: '/map.pdf' });
  peersReply = { outcome: 'answered', content: { type: 'chunk', index: 0, ...described } };
  const pull = (attachment) => {
    peersAttachment = attachment;
    return pullChunk(core, OWNER, request, 0).finally(() => (peersAttachment = undefined));
  };
  expect(await pull(bytes)).toEqual(bytes);
  for (const wrong of [undefined, Buffer.from('cap\0'), Buffer.from('map')])
    await expect(pull(wrong)).rejects.toMatchObject({ code: 'malformed' });
  peersReply = { outcome: 'error', code: 'paused', message: 'Paused.' };
  await expect(pull(undefined)).rejects.toMatchObject({ code: 'paused' });
  await expect(pull(bytes)).rejects.toMatchObject({ code: 'malformed' });
});
