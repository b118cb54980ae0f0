import { execFile } from 'node:child_process';
import { renameSync } from 'node:fs';
import { promisify } from 'node:util';
import { GenericContainer, Wait } from 'testcontainers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { deriveOwnerKey } from '../../src/identity/passphrase.ts';
import { models } from '../support/models.js';
import { PASSPHRASE, removeAll, TestNode } from '../support/node.js';
import { buildImages, Deployment, IMAGE } from './deployment.js';

const OFFLINE = ['vault', 'brain', 'tools', 'valkey', 'model'];
let alice, bob, id;

const untilHealthy = () => expect.poll(async () => (await alice.nuncio('health')).health).toBe('ok');
const untilAnswering = (question = 'How often are the hives inspected?', words = 'every ninth day') =>
  expect.poll(async () => JSON.stringify(await bob.ask('alice', question).catch(String))).toContain(words);

beforeAll(async () => {
  await buildImages();
  alice = await Deployment.create({ 'bees.md': 'The hives are inspected every ninth day in summer.\n' });
  [bob] = await Promise.all([TestNode.start({ name: 'bob' }), alice.up()]);
});
afterAll(() => Promise.all([alice?.remove(), removeAll(bob)]));

test('the first start has no credential, says how to set one, and then goes on by itself', async () => {
  await expect
    .poll(() => alice.compose('logs', 'core'))
    .toContain('docker compose exec core nuncio init --name');
  await expect(fetch(`http://127.0.0.1:${alice.ports.console}/salt`)).rejects.toThrow('fetch failed');
  ({ id } = await alice.nuncio('init', '--name', 'alice', '--no-models'));
  await untilHealthy();
  expect(await alice.nuncio('doctor')).toMatchObject({ ok: true });
});

test('an invite carries only the announced address, and a friend is answered, from new notes too', async () => {
  const announced = `/ip4/127.0.0.1/tcp/${alice.ports.peers}`;
  await alice.nuncio('config', 'set', 'network.announce', announced);
  expect((await alice.nuncio('status')).addresses).toEqual([expect.stringContaining(`${announced}/p2p/`)]);
  await alice.nuncio('label', '.', 'friends');
  await bob.call('join', { invite: (await alice.nuncio('invite')).invite });
  await untilAnswering();
  alice.write('ferry.md', 'The ferry leaves the north pier at seven.\n');
  await untilAnswering('When does the ferry leave?', 'at seven');
});

test('each container is unprivileged, and only the Core and the Diplomat have a network', async () => {
  const script = `console.log(JSON.stringify({
    user: process.getuid(),
    hasKey: fs.existsSync('/data/identity.json'),
    hasNotes: fs.existsSync('/vault/bees.md'),
    hasNetwork: Object.values(os.networkInterfaces()).flat().some(({ internal }) => !internal),
    status: fs.readFileSync('/proc/self/status', 'utf8'),
  }))`;
  for (const service of ['core', 'diplomat', ...OFFLINE]) {
    expect(JSON.parse(await alice.compose('exec', '-T', service, 'node', '-e', script)), service).toEqual({
      user: 1000,
      hasKey: service === 'core',
      hasNotes: ['core', 'vault'].includes(service),
      hasNetwork: !OFFLINE.includes(service),
      status: expect.stringMatching(/CapBnd:\s+0+\n[^]*NoNewPrivs:\s+1/),
    });
    expect((await alice.inspect(service)).HostConfig).toMatchObject({
      ReadonlyRootfs: true,
      Privileged: false,
    });
  }
  expect(await alice.compose('port', 'core', String(alice.ports.console))).toMatch(/^127\.0\.0\.1:/);
});

test('the console opens to the passphrase alone, and gives nothing without it', async () => {
  const url = `http://127.0.0.1:${alice.ports.console}`;
  const post = async (path, body, headers) => {
    const request = { method: 'POST', headers: { 'content-type': 'application/json', ...headers } };
    return (await fetch(url + path, { ...request, body: JSON.stringify(body) })).json();
  };
  const status = { jsonrpc: '2.0', id: 1, method: 'status' };
  expect(await post('/rpc', status)).toEqual({ error: expect.objectContaining({ code: 'signed-out' }) });
  const { salt } = await (await fetch(`${url}/salt`)).json();
  const { token } = await post('/login', { ownerKey: await deriveOwnerKey(PASSPHRASE, salt) });
  expect(await post('/rpc', status, { authorization: `Bearer ${token}` })).toMatchObject({ result: { id } });
});

test('run says that it needs a native node', async () => {
  expect(
    (await alice.nuncio('call', 'run', JSON.stringify({ agent: 'qwen', workspace: '/tmp', prompt: 'Hello' })))
      .error,
  ).toMatchObject({
    code: 'sandbox-unavailable',
    message: expect.stringContaining('native Linux node'),
  });
});

test('a local model answers from its own container', async () => {
  expect((await alice.nuncio('config', 'set', 'model.file', '/data/other.gguf')).error.code).toBe(
    'invalid-input',
  );
  expect(await alice.nuncio('config', 'set', 'model.file', '/weights.gguf')).toMatchObject({
    key: 'model.file',
  });
  // Random weights write nonsense, which may or may not cite the passage.
  const howAnswered = async () => {
    const { byModel, fallback } = await alice.nuncio('ask', 'self', 'When does the ferry leave?');
    return byModel ? 'written' : fallback;
  };
  await expect.poll(howAnswered).toMatch(/^(written|uncited)$/);
  await alice.nuncio('config', 'set', 'model.file', '');
});

test('the search models are copied in as the docs say, and a friend is answered by meaning', async () => {
  const copy = 'tar -cC "$0" embed rerank | docker compose exec -T core tar -xC /models';
  await promisify(execFile)('sh', ['-c', copy, await models()], { env: { ...process.env, ...alice.env } });
  expect((await alice.nuncio('models', 'fetch')).error).toBeUndefined();
  await alice.nuncio('vault', 'status', '--wait');
  await untilAnswering('When does the ferry leave?', '"foundBy":"meaning"');
  await alice.nuncio('config', 'set', 'search.by', 'keywords');
});

test('status and doctor name a stopped container, and any container can restart', async () => {
  await alice.compose('stop', 'brain');
  await expect
    .poll(async () => (await alice.nuncio('status')).processes)
    .toContainEqual(expect.objectContaining({ role: 'brain', state: 'restarting' }));
  const { checks } = await alice.nuncio('doctor');
  expect(checks.filter(({ ok }) => !ok).map(({ name }) => name)).toEqual(['brain container']);
  await alice.compose('start', 'brain');
  await untilHealthy();
  for (const services of [['valkey'], ['core'], ['diplomat', 'vault']]) {
    await alice.compose('restart', ...services);
    await untilHealthy();
    await untilAnswering();
  }
});

test('identity, bonds and cards survive recreating the containers', async () => {
  const carol = await TestNode.start({ name: 'carol' });
  await carol.cli(['knock', (await alice.nuncio('status')).addresses[0]]).finally(() => carol.remove());
  const cards = async () => (await alice.nuncio('inbox')).items.map((card) => card.id);
  const before = await cards();
  expect(before).toHaveLength(1);
  await alice.compose('down');
  await alice.up();
  await untilHealthy();
  expect((await alice.nuncio('status')).id).toBe(id);
  expect(await cards()).toEqual(before);
  await untilAnswering();
});

test('the same notes in another folder keep their labels', async () => {
  renameSync(alice.env.NUNCIO_NOTES, `${alice.env.NUNCIO_NOTES}-other`);
  alice.env.NUNCIO_NOTES += '-other';
  await alice.up();
  await untilHealthy();
  await alice.nuncio('vault', 'status', '--wait');
  await untilAnswering();
});

test('data without its key refuses, and a backup brings the node back', async () => {
  await alice.nuncio('backup', '/data/alice.nuncio');
  await alice.compose('exec', '-T', 'core', 'rm', '/data/identity.json');
  await alice.compose('stop', 'core');
  const { stdout } = await alice.attempt(['run', '--rm', '-T', 'core', 'nuncio', 'up', '--json']);
  expect(JSON.parse(stdout).error).toMatchObject({
    code: 'unusable-home',
    message: expect.stringContaining('identity.json'),
  });
  await alice.compose('run', '--rm', '-T', 'core', 'sh', '-c', 'rm /data/store.sqlite*');
  await alice.compose('start', 'core');
  expect(await alice.nuncio('restore', '/data/alice.nuncio', '--vault', '/vault')).toMatchObject({ id });
  await expect.poll(() => alice.nuncio('status')).toMatchObject({ id, isPaused: true });
});

/** The image alone, outside Compose. Resolves with what the script printed. */
async function runAlone(script) {
  const container = await new GenericContainer(`${IMAGE}:latest`)
    .withNetworkMode('none')
    .withEnvironment({
      NUNCIO_PEERS_LISTEN: '/ip4/127.0.0.1/tcp/0',
      NUNCIO_CONSOLE_LISTEN: '',
      NUNCIO_NOTES: '',
    })
    .withCommand(['sh', '-c', `{ ${script}; } >/tmp/output 2>&1; echo finished; exec sleep 60`])
    .withWaitStrategy(Wait.forLogMessage('finished'))
    .start();
  const { output } = await container.exec(['cat', '/tmp/output']);
  await container.stop();
  return output;
}

test('the image refuses to run as one container', async () => {
  // One role, since several would write the same settings file, and one might refuse for reading half of it.
  const output = await runAlone(`
    echo ${PASSPHRASE} >/tmp/passphrase; NUNCIO_PASSPHRASE_FILE=/tmp/passphrase nuncio init --name alone --no-models
    node /app/dist/container-init.js vault &
    nuncio up --json`);
  expect(output).toContain('not-confined');
  expect(output).toMatch(/refuses to run: .*it can see other processes.*it can reach the key/);
});

test('a home that cannot be written gives one line with the path and the fix', async () => {
  expect((await runAlone('nuncio up --home /srv')).trim()).toMatch(
    /^.*Cannot write in \/srv.*chown -R 1000.*$/,
  );
});
