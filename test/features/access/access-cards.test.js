import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { METHODS } from '../../../src/protocol/catalog/catalog.ts';
import { consoleToken } from '../../support/browser.js';
import { TestNode } from '../../support/node.js';
import { signingFriend } from '../../support/signing-peer.js';
import { cardFrom, cardOn, codeOf, filesHolding } from './support.js';

let alice, agent, friends;

beforeAll(async () => {
  alice = await TestNode.start({
    settings: { 'console.listen': '127.0.0.1:0', 'console.publicUrl': 'https://alice.example' },
  });
  friends = [await signingFriend('bob', alice), await signingFriend('carol', alice)];
  agent = await alice.connectAsAgent();
});
afterAll(() => Promise.all([...(friends ?? []).map((each) => each.stop()), alice?.remove()]));

test('only these acts cannot become a card', () => {
  const refused = METHODS.filter(([, { agents, isRead }]) => agents === 'refused' && !isRead);
  expect(refused.map(([name]) => name)).toEqual([
    'file.request',
    'approve',
    'inbox.approve',
    'passkeys.add',
    'passkeys.request',
    'agents.try',
    'runs.forget',
    'runs.apply',
    'runs.discard',
    'forges.add',
    'forges.remove',
    'runs.publish',
  ]);
});

test.each([
  [['tokens', 'add', 'laptop'], /nuncio_[\w-]{43}/],
  [['pair'], /(?<=#pair=)\S+/],
  [['refer', 'bob', '--to', 'carol'], /nuncioref1\w+/],
])('what %j yields goes to the owner who approves, and nowhere else', async (words, pattern) => {
  const asked = await alice.cli([...words, '--json'], { as: 'agent' });
  expect(asked.status).toBe(4);
  const { card } = asked.json;
  const [yielded] = pattern.exec((await alice.cli(['approve', card])).stdout);
  const seen = [
    await agent.call('wait', { request: card }),
    await agent.call('inbox', { all: true }),
    await agent.call('audit.list', {}),
  ];
  expect(seen[0].outcome).toBe('done');
  expect(JSON.stringify(seen)).not.toContain(yielded);
  expect(filesHolding(alice.home.root, yielded)).toEqual([]);
});

test('a card to revoke one token does not revoke a later one of that name', async () => {
  await alice.call('tokens.add', { name: 'desk' });
  const id = await cardFrom(agent.call('tokens.revoke', { name: 'desk' }));
  await alice.call('tokens.revoke', { name: 'desk' });
  await alice.call('tokens.add', { name: 'desk' });
  expect(await codeOf(alice.call('approve', { id }))).toBe('target-changed');
});

test('a change to an agent shows its variables, keeps no credential, and is bound to the real folders', async () => {
  const add = (input) => agent.call('agents.add', { name: 'qwen', ...input });
  expect(await codeOf(add({ env: ['OPENAI_API_KEY=plain-words'] }))).toBe('invalid-input');
  expect(filesHolding(alice.home.root, 'plain-words')).toEqual([]);

  const [link, shown, other] = ['link', 'shown', 'other'].map((name) => join(alice.folder, name));
  for (const folder of [shown, other]) mkdirSync(folder);
  symlinkSync(shown, link);
  const input = { env: ['OPENAI_MODEL=small'], mount: [link] };
  const first = await cardFrom(add(input));
  expect((await cardOn(alice, first)).call.input).toMatchObject(input);
  rmSync(link);
  symlinkSync(other, link);
  expect(await codeOf(alice.call('approve', { id: first }))).toBe('target-changed');
  const { result } = await alice.call('approve', { id: await cardFrom(add(input)) });
  expect(result.mounts).toEqual([other]);
});

test('a card for a new backup does not replace a file that has come since', async () => {
  const out = join(alice.folder, 'alice.nuncio');
  const id = await cardFrom(agent.call('backup', { out, force: true }));
  writeFileSync(out, 'Mine.');
  expect(await codeOf(alice.call('approve', { id }))).toBe('target-changed');
});

test("a queue server's card names the authority, needs the URL, and takes no private key", async () => {
  const use = (authority) => agent.call('queue.use', { url: 'rediss://unused', authority });
  const { privateKey } = generateKeyPairSync('ed25519');
  const withKey = `${rootCertificates[0]}\n${privateKey.export({ type: 'pkcs8', format: 'pem' })}`;
  expect(await codeOf(use(withKey))).toBe('invalid-input');
  expect(await cardOn(alice, await cardFrom(use(rootCertificates[0])))).toMatchObject({
    needs: ['url'],
    shows: [{ text: expect.stringContaining('It would trust') }],
  });
});

test('a browser approves a rotation only with the passphrase, and a slip does not spend the card', async () => {
  const id = await cardFrom(agent.call('key.rotate', {}));
  const headers = { authorization: `Bearer ${await consoleToken(alice)}` };
  const approve = async (ownerKey) => {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'approve', params: { id, ownerKey } });
    return (await fetch(`${alice.status.consoleUrl}/rpc`, { method: 'POST', headers, body })).json();
  };
  expect((await approve()).error.data.code).toBe('invalid-input');
  expect((await approve('wrong')).error.data.code).toBe('wrong-passphrase');
  expect((await approve(await alice.ownerKey)).result.result.keys).toBe(2);
  expect(filesHolding(alice.home.root, await alice.ownerKey)).toEqual([]);
});
