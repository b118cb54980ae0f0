import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../../bin/common.js';
import { deriveOwnerKey } from '../../src/identity/passphrase.ts';
import { installWords, makeMachine, makeRepository, packTarball } from './machine.js';
import { newFolder } from '../support/folders.js';

const PASSPHRASE = 'correct horse battery';
const scratch = newFolder('nuncio-installed');
const sources = {};

beforeAll(() => {
  sources.tarball = packTarball(scratch);
  sources.git = makeRepository(join(scratch, 'repository'));
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).map((path) => `${path} ${statSync(join(folder, path)).mtimeMs}`);

test('the lockfile names no registry', () => {
  expect(readFileSync(join(ROOT, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});

describe.each([
  ['tarball', 24],
  ['tarball', 20],
  ['git', 24],
  ['git', 20],
])('from %s under Node %i', (source, major) => {
  let machine, asInstalled, origin;
  const nuncio = (...words) => machine.run('nuncio', words);
  const shipped = (path) => readFileSync(join(machine.installed, path), 'utf8');

  async function get(path, headers) {
    const response = await fetch(new URL(path, origin), { headers });
    expect(response.status, path).toBe(200);
    return response.text();
  }

  const post = (path, headers, body) =>
    fetch(new URL(path, origin), { method: 'POST', headers: { origin, ...headers }, body });

  beforeAll(async () => {
    machine = makeMachine(join(scratch, `${source}-${major}`), major);
    await machine.run('npm', [...installWords(), sources[source]]);
    asInstalled = filesIn(machine.installed);
    writeFileSync(machine.env.NUNCIO_PASSPHRASE_FILE, PASSPHRASE);
    await nuncio('init', '--name', 'alice', '--no-models');
    const status = await nuncio('up', '--detach', '--listen', '/ip4/127.0.0.1/tcp/0', '--json');
    origin = new URL(JSON.parse(status).consoleUrl).origin;
  });
  afterAll(() => origin && nuncio('down'));

  test('the demo gets its answer', async () => {
    expect(await nuncio('demo')).toContain('cabin/');
  });

  test('the console serves its page, and its chunks, without zod', async () => {
    expect(await get('/')).toContain('app.js');
    const app = await get('/app.js');
    expect(app.includes('ZodError')).toBe(false);
    const chunks = app.match(/\.\/[\w-]+-[A-Z0-9]{8}\.js/g);
    expect(chunks).toContainEqual(expect.stringContaining('layout-'));
    await Promise.all(['/app.css', ...chunks].map((path) => get(path)));
  });

  test('the queue dashboard serves its page, scripts and queues', async () => {
    const ownerKey = await deriveOwnerKey(PASSPHRASE, JSON.parse(await get('/salt')).salt);
    const login = await post('/login', { 'content-type': 'application/json' }, JSON.stringify({ ownerKey }));
    const pass = await post('/queues-pass', { authorization: `Bearer ${(await login.json()).token}` });
    const headers = { cookie: pass.headers.get('set-cookie').split(';')[0] };
    const scripts = (await get('/queues/', headers)).match(/static\/[^"]+\.js/g);
    await Promise.all(scripts.map((path) => get(`/queues/${path}`, headers)));
    expect(await get('/queues/api/queues', headers)).toContain('"brain"');
  });

  test('an example tool runs in its isolate', async () => {
    await nuncio('tools', 'add', join(machine.installed, 'examples/tools/split-bill'));
    await nuncio('tools', 'enable', 'split-bill');
    const output = await nuncio('task', 'self', 'split-bill', '{"paid":{"ann":90,"ben":30}}', '--json');
    expect(JSON.stringify(JSON.parse(output))).toContain('{"from":"ben","to":"ann","amount":30}');
  });

  test("the hook lets an agent read its workspace, and not the node's key", async () => {
    const cwd = newFolder('workspace', scratch);
    await nuncio('workspaces', 'add', cwd);
    const read = (path) => {
      const event = { hook_event_name: 'PreToolUse', session_id: 'one', cwd, tool_name: 'Read' };
      const input = JSON.stringify({ ...event, tool_input: { file_path: path } });
      return machine.run('nuncio', ['hook', 'claude', '--wait', '5'], input);
    };
    expect(await read(join(cwd, 'notes.md'))).toContain('"allow"');
    const refusal = await read(join(machine.env.NUNCIO_HOME, 'identity.json')).catch((error) => error.stdout);
    expect(refusal).toContain('"deny"');
  });

  test('mcp reaches the node', async () => {
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioClientTransport({ command: 'nuncio', args: ['mcp'], env: machine.env }));
    const reply = await client.callTool({ name: 'status', arguments: {} }).finally(() => client.close());
    expect(JSON.stringify(reply)).toContain('alice');
  });

  test('the unit and the licences of bundled code are shipped', () => {
    expect(shipped('infra/nuncio.service')).toContain('User=nuncio');
    for (const name of ['libp2p', 'preact', '@bull-board/ui', 'onnxruntime-node'])
      expect(shipped('dist/THIRD-PARTY-NOTICES.txt')).toContain(`\n${name} `);
    expect(shipped('dist/node_modules/isolated-vm/LICENSE')).toContain('Copyright');
  });

  test('nothing was written into the installed folder', () => {
    expect(filesIn(machine.installed)).toEqual(asInstalled);
  });
});
