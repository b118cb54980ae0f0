import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, openSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSocketServer } from 'node:net';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { copyFolderOf, makeCopy, removeFolder } from '../../../../src/features/agents/runs/copies.ts';
import { agentHomeOf, startAgent } from '../../../../src/features/agents/sandbox/start.ts';
import { secretsOf } from '../../../../src/store/secrets.ts';
import { openStore } from '../../../../src/store/store.ts';
import { TestNode } from '../../../support/node.js';
import { newFolder } from '../../../support/folders.js';

const CREDENTIAL = 'made-up-provider-key';
let node, core, control, controlSocket, listed, unlisted;
let runs = 0;

async function webServer() {
  const server = createServer((_request, response) => response.end('hello'));
  server.on('connection', () => (server.visits += 1)).visits = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(server, { port: server.address().port });
}

function project(files = {}) {
  const folder = newFolder('project', node.folder);
  execFileSync('git', ['init', '-q', folder]);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

function copyFor(workspace, id) {
  const run = { id, agent: 'script', workspace, author: 'owner', triggerName: null, parent: null };
  core.store.runs.save({ ...run, state: 'starting', created: 0, details: { changed: 0 } });
  return makeCopy(core, core.store.runs.get(id));
}
const workOf = (run) => join(copyFolderOf(node.home, run), 'work');
const start = async (workspace, run = `run${++runs}`) =>
  startAgent(core, {
    run,
    agent: 'script',
    workspace,
    controlSocket,
    copy: await copyFor(workspace, run),
    objection: async () => undefined,
  });

async function finish(agent, script) {
  agent.stdin.end(script);
  const [output, errors, { status }] = await Promise.all([
    text(agent.stdout),
    text(agent.stderr),
    agent.ended,
  ]);
  expect(status, `The sandbox was stopped. ${errors}`).not.toBeNull();
  return output.trim();
}

const inside = async (workspace, script, run) => finish(await start(workspace, run), script);

/** A script that prints the number of each command that succeeds. */
const attempts = (commands) =>
  commands.map((command, index) => `(${command}) >/dev/null && echo ${index}`).join('\n');
const succeeded = (commands, output) =>
  output
    .split('\n')
    .filter(Boolean)
    .map((index) => commands[index]);
const thatSucceed = async (workspace, commands) =>
  succeeded(commands, await inside(workspace, attempts(commands)));

beforeAll(async () => {
  node = await TestNode.create({ files: { 'note.md': 'private' } });
  [listed, unlisted] = [await webServer(), await webServer()];
  core = { home: node.home, documents: { root: node.vault }, store: openStore(node.home.store) };
  const hosts = [`127.0.0.1:${listed.port}`, `localhost:${listed.port}`, `localhost:${unlisted.port}`];
  core.store.facts.set('agents', {
    script: {
      command: ['/bin/sh'],
      hosts,
      credentialVariable: 'KEY',
      credentialHost: hosts[0],
      env: { MODE: 'test' },
    },
  });
  await secretsOf(node.home).set('agent-script', CREDENTIAL);
  controlSocket = join(node.folder, 'run.sock');
  control = createSocketServer((socket) =>
    socket.once('data', (line) =>
      socket.end(`${JSON.stringify({ id: JSON.parse(line).id, result: { reached: 'the run' } })}\n`),
    ),
  );
  await once(control.listen(controlSocket), 'listening');
});

afterAll(async () => {
  for (const server of [listed, unlisted, control]) server.close();
  core.store.database.close();
  await node.remove();
});

test("an agent reads its workspace, and none of the owner's other files or secrets", async () => {
  const secrets = [
    '.env',
    '.env.local',
    'a/b/.env',
    'a/server.key',
    'a/tls.pem',
    '.npmrc',
    'a/.netrc',
    '.ssh/config',
    'id_rsa',
  ];
  const workspace = project(
    Object.fromEntries([...secrets, '.env.example', 'a/code.js'].map((path) => [path, 'text'])),
  );
  const other = join(project({ 'diary.txt': 'private' }), 'diary.txt');
  symlinkSync(other, join(workspace, 'link'));
  const owners = [node.home.key, node.home.store, join(node.vault, 'note.md'), node.passphraseFile, other];
  const paths = [
    ...secrets,
    ...owners,
    join(node.home.root, 'secrets/agent-script.secret'),
    'link',
    '.env.example',
    'a/code.js',
  ];
  for (const path of paths)
    expect(existsSync(path.startsWith('/') ? path : join(workspace, path))).toBe(true);
  expect(
    await thatSucceed(
      workspace,
      paths.map((path) => `cat ${path}`),
    ),
  ).toEqual(['cat .env.example', 'cat a/code.js']);
});

test('a workspace that holds the vault, or is inside it, is refused', async () => {
  for (const workspace of [node.vault, dirname(node.vault)])
    await expect(start(workspace)).rejects.toMatchObject({ code: 'denied' });
});

test("it writes its copy, its home and /tmp, and neither the system nor the owner's history", async () => {
  const allowed = ['code.js', '.git/config', '~/file', '/tmp/file'].map((path) => `echo x >> ${path}`);
  const refused = ['/usr/file', '/etc/file', '/run/agent/history/0/file'].map((path) => `echo x > ${path}`);
  const workspace = project({ 'code.js': 'old' });
  expect(await thatSucceed(workspace, [...refused, ...allowed])).toEqual(allowed);
  await inside(workspace, 'echo x > ../outside');
  expect(existsSync(join(node.folder, 'outside'))).toBe(false);
});

test('it reaches a listed server, directly or by the proxy, and no other', async () => {
  const ways = ['--noproxy "*"', '--noproxy "" -x $HTTP_PROXY', '--noproxy "" -p -x $HTTP_PROXY'];
  const visits = ({ port }) =>
    ['127.0.0.1', 'localhost'].flatMap((host) =>
      ways.map((way) => `curl -sf ${way} http://${host}:${port}/ | grep hello`),
    );
  const commands = [...visits(listed), ...visits(unlisted)];
  expect(succeeded(commands, await inside(project(), attempts(commands), 'network'))).toEqual(visits(listed));
  expect(unlisted.visits).toBe(0);
  expect(core.store.audit.find({ actor: 'agent:network' })).toMatchObject(
    ['127.0.0.1', 'localhost'].map((host) => ({
      error: 'denied',
      asked: { host: `${host}:${unlisted.port}` },
    })),
  );
});

test('refused hosts cannot fill the audit', async () => {
  await inside(
    project(),
    `curl -s --noproxy "" -x $HTTP_PROXY "http://host[1-40].localhost:${unlisted.port}/"`,
    'many',
  );
  expect(core.store.audit.find({ actor: 'agent:many' })).toHaveLength(21);
});

test("it has its own variables, and neither its credential nor the Core's", async () => {
  vi.stubEnv('OWNERS_TOKEN', 'of-the-core');
  const output = await inside(project(), 'env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline');
  expect(output).toContain('KEY=nuncio-stand-in-');
  expect(output).toContain('MODE=test');
  expect(output).not.toContain('of-the-core');
  expect(output).not.toContain(CREDENTIAL);
});

test("nuncio inside talks to the run's socket", async () => {
  expect(JSON.parse(await inside(project(), 'nuncio call status'))).toEqual({ reached: 'the run' });
});

test('nuncio mcp serves inside', async () => {
  const agent = await start(project());
  const params = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  };
  const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params });
  agent.stdin.write(`(echo '${request}'; sleep 60) | nuncio mcp 2>&1\n`);
  const [line] = await once(createInterface({ input: agent.stdout }), 'line');
  await agent.stop();
  expect(JSON.parse(line)).toMatchObject({ id: 1, result: { serverInfo: { name: 'nuncio' } } });
});

test('a home belongs to one run, and lasts until it is removed', async () => {
  const workspace = project();
  await inside(workspace, 'echo kept > ~/note', 'kept');
  expect(await inside(workspace, 'cat ~/note', 'kept')).toBe('kept');
  expect(await inside(workspace, 'cat ~/note')).toBe('');
  await removeFolder(agentHomeOf(core, 'kept'));
  expect(await inside(workspace, 'cat ~/note', 'kept')).toBe('');
});

/** The child holds a lock while it lives, and writes a file as soon as it is told to. */
const WAITING_CHILD = `setsid flock lock sh -c 'echo ready; until [ -e go ]; do sleep 0.01; done; touch late' &\nwait\n`;

function expectChildGone(workspace) {
  writeFileSync(join(workspace, 'go'), '');
  execFileSync('flock', [join(workspace, 'lock'), 'true']);
  expect(existsSync(join(workspace, 'late'))).toBe(false);
}

test('a child that is about to write when the run stops never does', async () => {
  const agent = await start(project(), 'stopped');
  agent.stdin.write(WAITING_CHILD);
  await once(agent.stdout, 'data');
  await agent.stop();
  expectChildGone(workOf('stopped'));
});

test('a Core passes on no file that its shell had open, and leaves no process when it is killed', async () => {
  const workspace = project();
  const source = (path) => JSON.stringify(join(import.meta.dirname, '../../../../src', path));
  const program = `
    import { startAgent } from ${source('features/agents/sandbox/start.ts')};
    import { openStore } from ${source('store/store.ts')};
    const [core, start] = ${JSON.stringify([
      { home: core.home, documents: core.documents },
      { run: 'killed', agent: 'script', workspace, controlSocket, copy: await copyFor(workspace, 'killed') },
    ])};
    const agent = await startAgent({ ...core, store: openStore(core.home.store) }, start);
    agent.stdin.write(${JSON.stringify(`cat /dev/fd/60; ${WAITING_CHILD}`)});
    agent.stdout.pipe(process.stdout);`;
  const stdio = ['pipe', 'pipe', ...Array(58).fill('ignore'), openSync(node.passphraseFile)];
  const standIn = spawn(process.execPath, ['--input-type=module', '-e', program], { stdio });
  expect(String(await once(standIn.stdout, 'data'))).toBe('ready\n');
  standIn.kill('SIGKILL');
  execFileSync('flock', ['--timeout', '10', join(workOf('killed'), 'lock'), 'true']);
  expectChildGone(workOf('killed'));
});
