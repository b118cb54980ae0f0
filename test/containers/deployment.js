import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GenericContainer, getContainerRuntimeClient } from 'testcontainers';
import { writeTinyModel } from '../features/sharing/writing-model/tiny-model.js';
import { PASSPHRASE } from '../support/node.js';
import { freePorts } from '../support/ports.js';
import { newFolder } from '../support/folders.js';

const ROOT = join(import.meta.dirname, '../..');
export const IMAGE = 'localhost/nuncio-test';

export async function buildImages() {
  await getContainerRuntimeClient().catch(() => {
    throw new Error('No container engine was found. Start Docker, or name an engine in DOCKER_HOST.');
  });
  const bases = { BASE: process.env.NUNCIO_BASE, CONDA_BASE: process.env.NUNCIO_CONDA_BASE };
  for (const [target, name] of [
    ['node', IMAGE],
    ['model', `${IMAGE}-model`],
  ]) {
    await GenericContainer.fromDockerfile(ROOT, 'infra/Dockerfile')
      .withBuildArgs(Object.fromEntries(Object.entries(bases).filter(([, image]) => image)))
      .withTarget(target)
      .build(`${name}:latest`, { deleteOnExit: false });
  }
}

/** The project's own Compose file under a name of its own, with every port on loopback. */
export class Deployment {
  static async create(notes) {
    const node = new Deployment();
    node.folder = newFolder('nuncio-containers');
    mkdirSync(join(node.folder, 'notes'));
    chmodSync(join(node.folder, 'notes'), 0o755);
    for (const [name, text] of Object.entries(notes)) node.write(name, text);
    writeTinyModel(join(node.folder, 'tiny.gguf'));
    chmodSync(join(node.folder, 'tiny.gguf'), 0o644);
    const [peers, console, webhooks, guests] = await freePorts(4);
    node.ports = { peers, console, webhooks };
    node.env = {
      COMPOSE_PROJECT_NAME: `nuncio-test-${peers}`,
      COMPOSE_PROFILES: 'model',
      NUNCIO_IMAGE: IMAGE,
      NUNCIO_NOTES: join(node.folder, 'notes'),
      NUNCIO_MODEL: join(node.folder, 'tiny.gguf'),
      NUNCIO_PEERS_PORT: `127.0.0.1:${peers}`,
      NUNCIO_CONSOLE_PORT: String(console),
      NUNCIO_WEBHOOKS_PORT: `127.0.0.1:${webhooks}`,
      NUNCIO_GUESTS_PORT: `127.0.0.1:${guests}`,
    };
    return node;
  }

  write(name, text) {
    const path = join(this.folder, 'notes', name);
    writeFileSync(path, text);
    chmodSync(path, 0o644);
  }

  /** Never rejects: the status is in the result. */
  attempt(words, input = '') {
    const options = { cwd: ROOT, env: { ...process.env, ...this.env } };
    return new Promise((resolve) => {
      const all = ['compose', '--file', 'docker-compose.yml', ...words];
      execFile('docker', all, options, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      )
        .stdin.on('error', () => {})
        .end(input);
    });
  }

  async compose(...words) {
    const { status, stdout, stderr } = await this.attempt(words);
    if (status !== 0) throw new Error(`docker compose ${words.join(' ')}: ${status} ${stdout}${stderr}`);
    return stdout;
  }

  up() {
    return this.compose('up', '--detach', '--no-build');
  }

  /** The command line, as the owner. Resolves with its JSON, that of a refusal included. */
  async nuncio(...words) {
    const script = `cat >/tmp/passphrase.$$; NUNCIO_PASSPHRASE_FILE=/tmp/passphrase.$$ exec nuncio "$@" --json`;
    const { stdout, stderr } = await this.attempt(
      ['exec', '-T', 'core', 'sh', '-c', script, 'sh', ...words],
      PASSPHRASE,
    );
    return stdout ? JSON.parse(stdout) : { error: { message: stderr } };
  }

  async inspect(service) {
    const { container } = await getContainerRuntimeClient();
    const id = (await this.compose('ps', '--all', '--quiet', service)).trim();
    return container.inspect(container.getById(id));
  }

  async remove() {
    await this.compose('down', '--volumes');
    rmSync(this.folder, { recursive: true });
  }
}
