import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { certify } from '../../../../src/features/agents/sandbox/certificates.ts';
import { RUN_LIMITS } from '../../../../src/protocol/runs.ts';
import { TestNode } from '../../../support/node.js';
import { cardOn } from '../../access/support.js';
import { addScriptedAgent, addWorkspace, eventually, runOn, settled, waitingCard } from './support.js';

const KEY = 'made-up/provider-key-0123456789';
const requests = [];
let node, workspace, provider, site, api, lookups, authorities, stream;

async function serve(request, response) {
  const { url, headers } = request;
  requests.push({ url, headers, body: await text(request) });
  const echo = `You sent ${headers.authorization}.`;
  if (url === '/echo') response.writeHead(401, echo, { 'x-echo': echo }).end(echo);
  else if (url === '/zipped') response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(echo));
  else if (url === '/stream') (stream = response).write('first\n');
  else if (url === '/next') stream.end('second\n', () => response.end());
  else response.end('hello');
}

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(server, { port: server.address().port });
}

async function addAgent(name, more) {
  await addScriptedAgent(node, { name, credentialVariable: 'KEY', ...more });
  await node.call('agents.credential', { name, credential: KEY });
}

beforeAll(async () => {
  node = await TestNode.create();
  [lookups, authorities] = ['lookups', 'authorities.pem'].map((name) => join(node.folder, name));
  await node.up({
    nodeOptions: ['--import', join(import.meta.dirname, 'made-up-internet.js')],
    env: { LOOKUPS: lookups },
  });
  workspace = await addWorkspace(node, 'shop');
  await node.call('workspaces.add', { path: workspace, guard: 'sandbox' });
  const { authority, ...identity } = await certify('api.example.com');
  writeFileSync(authorities, authority);
  provider = await listening(createSecureServer(identity, serve));
  site = await listening(createServer(serve));
  api = `https://api.example.com:${provider.port}`;
  await addAgent('scripted', {
    host: [`*.example.org:${site.port}`, `api.example.com:${provider.port}`],
    env: [`MODEL_BASE_URL=${api}/v1`, `SSL_CERT_FILE=${authorities}`],
  });
});
afterEach(async () => {
  for (const { id } of (await node.call('runs.list')).runs) await node.call('runs.stop', { id });
  requests.length = 0;
});
afterAll(async () => {
  for (const server of [provider, site]) server?.close();
  await node?.remove();
});

const steps = (scripts) => JSON.stringify(scripts.map((script) => ['sh', `(${script}) || true; echo '|'`]));
const start = async (scripts, order) =>
  (await node.call('run', { agent: 'scripted', workspace, prompt: steps(scripts), ...order })).id;

async function printed(id) {
  const { said, note } = await settled(node, id);
  return (said.length > 0 ? said.join('') : note)
    .split('|')
    .slice(0, -1)
    .map((part) => part.trim());
}

const outputs = async (scripts, order) => printed(await start(scripts, order));
const visit = (host) => `curl -s http://${host}:${site.port}/`;
const BEARER = '-H "Authorization: Bearer $KEY"';

describe('a credential', () => {
  test('is added for its provider, in each way that keys are sent, and nowhere else', async () => {
    const [standIn] = await outputs([
      'echo $KEY | sed "s/./& /g"',
      `curl -s ${BEARER} -H "Host: other.example.com" -H "X-Note: $KEY" -d $KEY "${api}/?key=$KEY&name=$KEY"`,
      `${process.execPath} -e 'fetch("${api}", { headers: { "x-api-key": process.env.KEY } })'`,
      `curl -s -u api:$KEY ${api}`,
      `${visit('docs.example.org')} ${BEARER}`,
    ]).then((all) => all.map((each) => each.replaceAll(' ', '')));
    expect(standIn).toMatch(/^nuncio-stand-in-/);
    expect(requests).toMatchObject([
      {
        url: `/?key=${encodeURIComponent(KEY)}&name=${standIn}`,
        headers: { authorization: `Bearer ${KEY}`, host: new URL(api).host, 'x-note': standIn },
        body: standIn,
      },
      { headers: { 'x-api-key': KEY } },
      { headers: { authorization: `Basic ${btoa(`api:${KEY}`)}` } },
      { headers: { authorization: `Bearer ${standIn}` } },
    ]);
  });

  test('is nowhere in the sandbox, even after the provider has repeated it', async () => {
    const [echoes, found] = await outputs([
      [`-i ${BEARER} ${api}/echo`, `--compressed ${BEARER} ${api}/zipped`, `-u api:$KEY ${api}/echo`]
        .map((words) => `curl -s ${words} >> /tmp/replies`)
        .concat('grep -o "You sent B[a-z]* $KEY" /tmp/replies | wc -l')
        .join('; '),
      `cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline > /tmp/processes; grep -rlF "$(echo ${KEY.split('').join(' ')} | tr -d ' ')" /tmp /etc /run/agent/home /run/agent/*.pem .`,
    ]);
    expect([echoes, found]).toEqual(['4', '']);
  });

  test('does not hold up a streamed reply', async () => {
    const script = `curl -sN ${BEARER} ${api}/stream | { read first; echo $first; curl -s ${api}/next; cat; }`;
    expect(await outputs([script])).toEqual(['first\nsecond']);
  });

  test('is sent neither to a host with a wrong certificate, nor over the internet in the clear', async () => {
    await addAgent('wrong', {
      host: [`other.example.com:${provider.port}`],
      env: [`SSL_CERT_FILE=${authorities}`],
    });
    await addAgent('clear', { host: [`api.example.com:${site.port}`] });
    const [wrong] = await outputs([`curl -s ${BEARER} https://other.example.com:${provider.port}`], {
      agent: 'wrong',
    });
    const [clear] = await outputs([`${visit('api.example.com')} ${BEARER}`], { agent: 'clear' });
    expect(wrong).toContain('ERR_TLS_CERT_ALTNAME_INVALID');
    expect(clear).toContain('without TLS');
    expect(requests).toEqual([]);
  });

  test('has no host guessed for it among several', async () => {
    const local = `127.0.0.1:${site.port}`;
    await addAgent('several', { host: ['docs.example.com', local] });
    const failed = await settled(node, await start([], { agent: 'several' }));
    expect(failed).toMatchObject({ state: 'failed', note: expect.stringContaining('--credential-host') });
    await node.call('agents.add', { name: 'several', credentialHost: local });
    expect(await outputs([`${visit('127.0.0.1')} ${BEARER}`], { agent: 'several' })).toEqual(['hello']);
    expect(requests).toMatchObject([{ headers: { authorization: `Bearer ${KEY}` } }]);
  });
});

describe('a host that is not listed', () => {
  test('is one card, and is not even looked up until that is approved, for that run', async () => {
    const twice = `${visit('new.example.com')} & ${visit('NEW.example.com.')}; wait`;
    const id = await start([twice]);
    const card = await waitingCard(node, id);
    expect(card.summary).toBe(`scripted wants to connect to new.example.com:${site.port}`);
    expect(readFileSync(lookups, 'utf8')).not.toContain('new.');
    await node.call('approve', { id: card.id });
    expect(await printed(id)).toEqual(['hellohello']);

    const next = await start([visit('new.example.com'), visit('new.example.com')]);
    await node.call('deny', { id: (await waitingCard(node, next)).id, note: 'Use the mirror' });
    expect(await printed(next)).toEqual(Array(2).fill(expect.stringContaining('denied it: Use the mirror')));
    expect(requests).toHaveLength(2);
  });

  test('is kept by "always" for that agent in that workspace, and not for a trigger', async () => {
    const scripts = [visit('kept.example.com')];
    const first = await start(scripts);
    await node.call('approve', { id: (await waitingCard(node, first)).id, always: true });
    expect(await outputs(scripts)).toEqual(['hello']);
    await addScriptedAgent(node, { name: 'other' });
    for (const order of [{ agent: 'other' }, { workspace: await addWorkspace(node, 'garden') }])
      expect((await waitingCard(node, await start(scripts, order))).summary).toContain('kept.example.com');

    await node.call('runs.stop', { id: first });
    node.withStore(({ runs }) => runs.save({ ...runs.get(first), triggerName: 'review' }));
    await node.call('runs.send', { id: first, text: steps(scripts) });
    const card = await cardOn(node, (await waitingCard(node, first)).id);
    expect(card.always).toMatchObject([{ subject: 'trigger:review' }]);
  });

  test('is refused without a card if it is private, and so is a listed name that leads to a private address', async () => {
    const hosts = ['127.0.0.1', '127.0.0.2', 'localhost', 'private.example.org'];
    const said = await outputs([
      ...hosts.map((host) => `${visit(host)} --noproxy ""`),
      visit('a.b.example.org'),
    ]);
    expect(said).toEqual([...hosts.map(() => expect.stringContaining('local or private')), 'hello']);
  });

  test('is refused by a rule, as a listed one is', async () => {
    for (const pattern of ['*.ads.example.com', 'scripted@ads.example.org'])
      await node.call('rules.add', { effect: 'deny', kind: 'connect', pattern: `${pattern}:${site.port}` });
    const said = await outputs([visit('a.ads.example.com'), visit('ads.example.org')]);
    expect(said).toEqual(Array(2).fill(expect.stringContaining('rules deny')));
  });

  test('raises only so many cards, which allow nothing while they wait', async () => {
    const many = `for n in $(seq ${RUN_LIMITS.hostCards}); do ${visit('host$n.example.com')} >/dev/null 2>&1 & done`;
    const id = await start([many]);
    await settled(node, id);
    await eventually(async () => (await runOn(node, id)).cards.length === RUN_LIMITS.hostCards);
    await node.call('runs.send', { id, text: steps([visit('one-more.example.com')]) });
    expect((await printed(id)).at(-1)).toContain('hosts already');
    expect(requests).toEqual([]);
    expect((await node.call('runs.stop', { id })).cards).toEqual([]);
  });
});

test("a server that the agent starts opens after a card, on an address of its own, until the run's process ends", async () => {
  const server = `node -e 'require("http").createServer((q, a) => q.pipe(a)).listen(5173, "localhost")'`;
  const prompt = JSON.stringify([
    ['child', server],
    ['sh', 'until curl -s localhost:5173; do sleep 0.1; done'],
  ]);
  const id = await start([], { prompt });
  const card = await eventually(async () =>
    (await node.call('inbox')).items.find(({ kind }) => kind === 'port'),
  );
  const { address } = card.call.input;
  expect(address).toMatch(/^http:\/\/127\.[1-9]/);
  expect(card.summary).toContain(address);
  const body = 'page '.repeat(200_000);
  const load = () => fetch(address, { method: 'POST', body }).then((response) => response.text());
  await expect(load()).rejects.toThrow('fetch failed');
  await node.call('approve', { id: card.id });
  expect(await Promise.all([load(), load()])).toEqual([body, body]);
  expect((await runOn(node, id)).cards).toEqual([]);
  await node.call('runs.stop', { id });
  await expect(load()).rejects.toThrow('fetch failed');
});
