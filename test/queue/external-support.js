import { execFileSync, spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { findQueueServer } from '../../src/sandbox/programs.ts';
import { freePorts } from '../support/ports.js';

const CLI = join(import.meta.dirname, '../../dist/cli.js');
export const PASSWORDS = { core: 'core/pass word', brain: 'brain-password', admin: 'admin-password' };

function printed(child, text) {
  let output = '';
  return new Promise((resolve, reject) => {
    child.stdout.on('data', (chunk) => (output += chunk).includes(text) && resolve(output));
    child.on('exit', () => reject(new Error(`it ended early: ${output}`)));
  });
}

async function end(child, signal) {
  if (child.kill(signal)) await once(child, 'exit');
}

/** A TLS server on loopback, set up with the lines that the node prints, and one more user for the tests. */
export async function startServer(folder, serverLines) {
  const [caFile, key, configuration] = ['ca.pem', 'key.pem', 'valkey.conf'].map((name) => join(folder, name));
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=queue -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', caFile], { stdio: 'ignore' });
  const authority = readFileSync(caFile, 'utf8');
  const [port] = await freePorts(1);
  const lines = [
    `bind 127.0.0.1\nport 0\ntls-port ${port}\ntls-auth-clients no\ndir ${folder}`,
    `tls-cert-file ${caFile}\ntls-key-file ${key}\nuser admin on >${PASSWORDS.admin} ~* &* +@all`,
    ...serverLines.map((line) =>
      line.replace(/(\w+)_PASSWORD_SHA256/, (_, user) => hash('sha256', PASSWORDS[user.toLowerCase()])),
    ),
  ];
  writeFileSync(configuration, lines.join('\n'));
  let child;
  const server = {
    caFile,
    authority,
    url: (user) => `rediss://${user}:${encodeURIComponent(PASSWORDS[user])}@127.0.0.1:${port}`,
    async up() {
      child = spawn(findQueueServer(), [configuration], { argv0: 'valkey-server' });
      await printed(child, 'to accept connections');
      server.admin = new Redis(server.url('admin'), { tls: { ca: authority } });
    },
    down() {
      server.admin.disconnect();
      // A server that was told to persist would save at SIGTERM, and come back with stale workers.
      return end(child, 'SIGKILL');
    },
  };
  await server.up();
  return server;
}

export async function startWorker(server, home) {
  const words = ['worker', 'brain', '--json', '--home', home, '--ca-file', server.caFile];
  const child = spawn(process.execPath, [CLI, ...words], { stdio: ['pipe', 'pipe', 'ignore'] });
  child.stdin.end(`${server.url('brain')}\r\n`);
  const { pid } = JSON.parse(await printed(child, '}'));
  return { brainPid: pid, stop: () => end(child) };
}
