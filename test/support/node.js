import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { initNode } from '../../src/core/init.ts';
import { Identity } from '../../src/identity/identity.ts';
import { deriveOwnerKey } from '../../src/identity/passphrase.ts';
import { homePaths } from '../../src/protocol/home.ts';
import { openStore } from '../../src/store/store.ts';
import { connectToSocket } from '../../src/system/control-client.ts';
import { models } from './models.js';
import { newFolder } from './folders.js';

export const PASSPHRASE = 'correct horse battery';
export const LAUNCHER = join(import.meta.dirname, '../../bin/nuncio.js');
const CLI = join(import.meta.dirname, '../../dist/cli.js');

const TEST_SETTINGS = {
  'network.listen': ['/ip4/127.0.0.1/tcp/0'],
  'limits.requestsPerMinute': 6000,
  'notify.desktop': false,
  // Tests freeze and kill workers by their process ids.
  'workers.rest': false,
};

function spawnNode(within, words, options) {
  const [program, ...rest] = [...within, process.execPath, ...words];
  return spawn(program, rest, options);
}

/** Runs the command line as a user would. */
export async function runCli(words, { env = {}, input = '', cwd, within = [] } = {}) {
  const { NUNCIO_PASSPHRASE_FILE: _passphraseFile, NUNCIO_HOME: _home, ...inherited } = process.env;
  const child = spawnNode(within, [CLI, ...words], { cwd, env: { ...inherited, ...env } });
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => stream.setEncoding('utf8').toArray());
  const [status] = await once(child, 'close');
  const output = (await stdout).join('');
  return {
    status,
    stdout: output,
    stderr: (await stderr).join(''),
    get json() {
      return JSON.parse(output);
    },
    get lines() {
      return output
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    },
  };
}

/** A real node in a temporary folder, on loopback, with all its confined processes. */
export class TestNode {
  /** A command that runs the node and its command line somewhere else, such as on a machine of the lab. */
  within = [];
  #child;
  #ownerKey;

  /** `files` maps vault paths to contents, `labels` maps paths to sensitivities. The node is not started.
   * With `meaning` it has the real models. Without, it searches by keywords and has an empty models folder of its own. */
  static async create({ name = 'alice', files = {}, labels = {}, settings = {}, meaning = false } = {}) {
    const node = new TestNode();
    node.name = name;
    node.folder = newFolder('nuncio-test');
    node.home = homePaths(join(node.folder, 'home'));
    node.vault = join(node.folder, 'vault');
    node.models = meaning ? await models() : join(node.folder, 'models');
    node.passphraseFile = join(node.folder, 'passphrase');
    writeFileSync(node.passphraseFile, `${PASSPHRASE}\n`);
    mkdirSync(node.vault);
    for (const [path, content] of Object.entries(files)) node.write(path, content);
    node.id = (
      await initNode(node.home, { name, vault: node.vault, passphrase: PASSPHRASE, models: meaning })
    ).id;
    node.withStore((store) => {
      for (const [key, value] of Object.entries({ ...TEST_SETTINGS, ...settings }))
        store.settings.set(key, value);
      for (const [path, sensitivity] of Object.entries(labels)) store.labels.set(path, sensitivity, 'owner');
    });
    return node;
  }

  static async start(options) {
    return (await TestNode.create(options)).up();
  }

  /** Resolves when the node is ready and its vault is indexed. It stops by itself if the tests die. */
  async up({ nodeOptions = [], env = {} } = {}) {
    this.#child = spawnNode(this.within, [...nodeOptions, CLI, 'up', '--home', this.home.root], {
      env: { ...process.env, NUNCIO_MODELS_DIR: this.models, ...env, NUNCIO_STARTED_AS: 'attached' },
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    this.ended = once(this.#child, 'exit');
    this.#ownerKey ??= deriveOwnerKey(PASSPHRASE, Identity.load(this.home.key).salt);
    const [report] = await Promise.race([once(this.#child, 'message'), this.ended]);
    if (!report?.status) throw new Error(`the node did not start: ${JSON.stringify(report)}`);
    this.status = report.status;
    this.address = report.status.addresses[0];
    this.owner = await this.connectAsOwner();
    await this.indexed();
    return this;
  }

  /** SIGKILL makes it a crash. */
  async down(signal = 'SIGTERM') {
    this.#child?.kill(signal);
    await this.ended;
  }

  async restart(signal) {
    await this.down(signal);
    return this.up();
  }

  async remove() {
    await this.down();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  /** A promise, once the node has been started. */
  get ownerKey() {
    return this.#ownerKey;
  }

  connectAsAgent() {
    return connectToSocket(this.home.controlSocket);
  }

  async connectAsOwner() {
    const client = await this.connectAsAgent();
    await client.call('session.open', { ownerKey: await this.#ownerKey });
    return client;
  }

  /** A catalog method, as the owner. */
  call(method, input = {}) {
    return this.owner.call(method, input);
  }

  ask(peer, question) {
    return this.call('ask', { peer: peer.name ?? peer, question });
  }

  indexed() {
    return this.call('vault.status', { wait: true });
  }

  async audit(filter = {}) {
    return (await this.call('audit.list', { last: 10_000, ...filter })).records;
  }

  async pidOf(role) {
    return (await this.call('status')).processes.find((each) => each.role === role).pid;
  }

  cli(words, { as = 'owner', env, ...options } = {}) {
    const passphrase = as === 'owner' && { NUNCIO_PASSPHRASE_FILE: this.passphraseFile };
    return runCli(words, {
      ...options,
      within: this.within,
      env: { NUNCIO_HOME: this.home.root, NUNCIO_MODELS_DIR: this.models, ...passphrase, ...env },
    });
  }

  write(path, content) {
    mkdirSync(dirname(join(this.vault, path)), { recursive: true });
    writeFileSync(join(this.vault, path), content);
  }

  /** Opens the store directly. A running node does not see a change to what it keeps in memory. */
  withStore(work) {
    const store = openStore(this.home.store);
    try {
      // A running node may be in the middle of a commit.
      store.database.run('pragma busy_timeout = 10000');
      return work(store);
    } finally {
      store.database.close();
    }
  }
}

/** `host` grants `level` to `guest`, which grants `friend` in return. */
export async function bond(host, guest, level = 'friend') {
  const { invite } = await host.call('invite', { level });
  await guest.call('join', { invite });
}

export function removeAll(...nodes) {
  return Promise.all(nodes.map((node) => node?.remove()));
}
