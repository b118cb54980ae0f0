import { spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { clientOn } from '../../../src/system/control-client.ts';
import { connectRemotely } from '../../../src/system/remote-control.ts';
import { bond, LAUNCHER, removeAll, runCli, TestNode } from '../../support/node.js';
import { eventually } from '../agents/runs/support.js';
import { cardFrom, cardOn, codeOf, filesHolding } from './support.js';

let alice, bob, url, token, tokenFile, project;

const environment = (more) => ({ NUNCIO_URL: url, NUNCIO_HOME: join(alice.folder, 'none'), ...more });
const asOwner = (words, { env, ...options } = {}) =>
  runCli(words, { ...options, env: environment({ NUNCIO_PASSPHRASE_FILE: alice.passphraseFile, ...env }) });
const asAgent = (words, options) =>
  runCli(words, { ...options, env: environment({ NUNCIO_TOKEN_FILE: tokenFile }) });
const connectWith = async (authorization) => clientOn(await connectRemotely({ url }, authorization));
const readEvent = (path) =>
  JSON.stringify({
    hook_event_name: 'PreToolUse',
    cwd: project,
    tool_name: 'Read',
    tool_input: { file_path: path },
  });

beforeAll(async () => {
  [alice, bob] = await Promise.all([
    TestNode.start({ files: { 'diary/quince.md': 'The quince ripens in October.' } }),
    TestNode.start({
      name: 'bob',
      files: { 'map.md': 'Turn left at the barn.' },
      labels: { 'map.md': 'public' },
    }),
  ]);
  await bond(bob, alice, 'trusted');
  url = alice.status.consoleUrl;
  [tokenFile, project] = [join(alice.folder, 'token'), join(alice.folder, 'project')];
  mkdirSync(project);
  token = (await asOwner(['tokens', 'add', 'laptop'])).stdout.trim();
  writeFileSync(tokenFile, `\uFEFF${token}\r\n`);
});
afterAll(() => removeAll(alice, bob));

test('with no credential, a wrong one or plain http to another host, there is no access', async () => {
  const codeWith = async (env) =>
    (await runCli(['status', '--json'], { env: environment(env) })).json.error?.code;
  expect(await codeWith({})).toBe('unknown-token');
  // The address is this machine's, but not one of the loopback names.
  expect(await codeWith({ NUNCIO_URL: url.replace('localhost', '127.0.0.2') })).toBe('invalid-input');
  expect(await codeWith({ NUNCIO_TOKEN_FILE: tokenFile })).toBeUndefined();
  expect(await codeOf(connectWith(''))).toBe('unknown-token');
  expect(await codeOf(connectWith('Owner wrong'))).toBe('wrong-passphrase');
});

test('a token is kept only as a hash, and its role cannot be raised', async () => {
  expect(filesHolding(alice.home.root, token)).toEqual([]);
  expect((await alice.call('tokens.list')).tokens).toEqual([
    { name: 'laptop', scope: 'agent', created: expect.any(Number) },
  ]);
  const agent = await connectWith(`Bearer ${token}`);
  expect(await codeOf(agent.call('session.open', { ownerKey: await alice.ownerKey }))).toBe('owner-only');
  await cardFrom(agent.call('tokens.add', { name: 'more' }));
  await cardFrom(agent.call('invite', { level: 'friend' }));
  const headers = { authorization: `Bearer ${token}` };
  expect((await fetch(`${url}/rpc`, { method: 'POST', headers, body: '{}' })).status).toBe(401);
});

test('a backup is refused, since it would be written on the side of the node', async () => {
  const input = { out: join(project, 'backup') };
  const owner = await connectWith(`Owner ${await alice.ownerKey}`);
  expect(await codeOf(owner.call('backup', input))).toBe('denied');
  expect(await alice.call('backup', input)).toMatchObject({ file: input.out });
});

test('a card that cannot run from elsewhere stays open for an answer beside the node', async () => {
  const out = join(project, 'asked-for');
  const id = await cardFrom((await alice.connectAsAgent()).call('backup', { out }));
  const owner = await connectWith(`Owner ${await alice.ownerKey}`);
  expect(await codeOf(owner.call('approve', { id }))).toBe('denied');
  expect(await cardOn(alice, id)).toMatchObject({ state: 'pending' });
  expect(await alice.call('approve', { id })).toMatchObject({ result: { file: out } });
});

test('revoking a token ends its connection', async () => {
  const bearer = `Bearer ${(await alice.call('tokens.add', { name: 'spare' })).token}`;
  const agent = await connectWith(bearer);
  expect(await agent.call('health', {})).toMatchObject({ health: 'ok' });
  await alice.call('tokens.revoke', { name: 'spare' });
  await agent.closed;
  expect(await codeOf(connectWith(bearer))).toBe('unknown-token');
});

test('get and wait write the file on the side of the command line', async () => {
  const out = join(project, 'map.md');
  const { request } = (await asOwner(['get', 'bob', 'map.md', '--out', out, '--json'])).json;
  const [card] = (await bob.call('inbox')).items;
  await bob.call('approve', { id: card.id });
  expect((await asOwner(['wait', request])).status).toBe(0);
  expect(readFileSync(out, 'utf8')).toBe('Turn left at the barn.');
});

test('what a workspace allows beside the node asks from elsewhere, and a link into the vault is denied', async () => {
  await alice.call('workspaces.add', { path: project });
  await alice.call('setup.rules');
  const [beside, elsewhere] = [await alice.connectAsAgent(), await connectWith(`Bearer ${token}`)];
  for (const action of [
    { type: 'read', path: 'a.txt' },
    { type: 'command', text: 'cat a.txt' },
  ]) {
    const call = { agent: 'claude', cwd: project, actions: [action] };
    expect(await beside.call('toolcall.decide', call)).toMatchObject({ decision: 'allow' });
    const { decision, card } = await elsewhere.call('toolcall.decide', call);
    expect(decision).toBe('pending');
    expect((await cardOn(alice, card)).reason).toContain('cannot see');
    await alice.call('approve', { id: card });
    expect(await elsewhere.call('toolcall.decide', call)).toMatchObject({ decision: 'allow' });
  }
  symlinkSync(join(alice.vault, 'diary/quince.md'), join(project, 'link'));
  expect((await asAgent(['hook', 'claude'], { input: readEvent('link') })).stderr).toContain('the vault');
  expect((await alice.audit()).at(-1).asked.actions).toHaveLength(2);
  expect((await asOwner(['workspaces', 'add', project, '--json'])).json.error.code).toBe('denied');
});

test('setup bakes in the address and token file, and only the owner takes the hook out', async () => {
  const { command, file, proof } = (await asAgent(['setup', 'claude', '--yes', '--json'], { cwd: project }))
    .json;
  expect(proof).toContain("holds the node's home");
  expect(readFileSync(file, 'utf8')).not.toContain(token);
  const run = () => spawnSync(command, { shell: true, env: {}, input: readEvent('/'), encoding: 'utf8' });
  expect(run().stderr).toContain("holds the node's home");
  writeFileSync(tokenFile, 'nuncio_other');
  expect(run()).toMatchObject({ status: 2, stderr: expect.stringContaining('could not be checked') });
  writeFileSync(tokenFile, token);
  const undo = ['setup', 'claude', '--undo', '--json'];
  expect((await asAgent(undo, { cwd: project })).json.error.code).toBe('owner-only');
  expect((await asOwner(undo, { cwd: project })).json.removed).toBe(true);
});

test('mcp uses the token, even beside the passphrase', async () => {
  const env = {
    ...process.env,
    ...environment({ NUNCIO_TOKEN_FILE: tokenFile, NUNCIO_PASSPHRASE_FILE: alice.passphraseFile }),
  };
  const child = spawn(process.execPath, [LAUNCHER, 'mcp'], { env });
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const clientInfo = { name: 'test', version: '1' };
  send({
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo },
  });
  send({
    id: 2,
    method: 'tools/call',
    params: { name: 'ask', arguments: { peer: 'bob', question: 'Where is the barn?' } },
  });
  await eventually(() => output.includes('"id":2')).finally(() => child.stdin.end());
  expect(output).toContain('pending');
});

test('metrics need their own scope, and no label holds a peer, a path or text', async () => {
  await alice.call('label', { path: 'diary', sensitivity: 'public' });
  await bob.ask(alice, 'When does the quince ripen?');
  const scraper = `Bearer ${(await alice.call('tokens.add', { name: 'scraper', scope: 'metrics' })).token}`;
  const scrape = (authorization) => fetch(`${url}/metrics`, { headers: { authorization } });
  for (const refused of ['', `Bearer ${token}`]) expect((await scrape(refused)).status).toBe(401);
  expect(await codeOf(connectWith(scraper))).toBe('unknown-token');
  const text = await (await scrape(scraper)).text();
  expect(text).toContain('nuncio_requests_total{intent="summary.read",decision="allow"} 1');
  expect(text).toMatch(/^nuncio_request_seconds_count [1-9]/m);
  const closedSets =
    /^(le="([\d.]+|\+Inf)"|role="(core|valkey|vault|brain|tools|diplomat)"|decision="(allow|deny|approval-required)"|intent="(toolcall|summary\.read|peer\.hello|request\.\w+)")$/;
  expect(text.match(/\w+="[^"]*"/g).filter((label) => !closedSets.test(label))).toEqual([]);
  for (const secret of ['alice', 'bob', bob.id, 'quince', 'diary', 'laptop'])
    expect(text).not.toContain(secret);
  expect((await alice.cli(['metrics'])).stdout).toContain('nuncio_process_up{role="vault"} 1');
});

test('a passkey binds browsers, and the command line still rotates the key and leaves no session', async () => {
  const passkey = {
    id: 'one',
    credential: 'one',
    host: 'localhost',
    name: 'Key',
    publicKey: new Uint8Array(1),
    counter: 0,
    session: 'none',
    created: 1,
  };
  alice.withStore(({ database }) => database.put('passkeys', passkey));
  const { lines } = await asOwner(['shell', '--json'], { input: 'key rotate\ndevices\n' });
  expect(lines).toMatchObject([{ keys: 2 }, { devices: [] }]);
  expect(existsSync(join(alice.folder, 'none'))).toBe(false);

  const body = JSON.stringify({ ownerKey: await alice.ownerKey });
  const authorization = `Bearer ${(await (await fetch(`${url}/login`, { method: 'POST', body })).json()).token}`;
  expect(await codeOf(connectWith(authorization))).toBe('unknown-token');
  const call = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tokens.add', params: { name: 'page' } });
  const reply = await fetch(`${url}/rpc`, { method: 'POST', headers: { authorization }, body: call });
  expect((await reply.json()).error.data.code).toBe('touch-required');
  expect((await fetch(`${url}/metrics`, { headers: { authorization } })).status).toBe(200);
});

test('down returns, and after it no node answers', async () => {
  expect((await asOwner(['down'])).status).toBe(0);
  await alice.ended;
  expect((await asAgent(['health', '--json'])).json.error.code).toBe('not-running');
  expect((await asAgent(['hook', 'claude'], { input: readEvent('a.txt') })).status).toBe(2);
});
