import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { vi } from 'vitest';
import { fetchOnce } from '../../bin/toolchain.js';
import { findGit } from '../../src/sandbox/programs.ts';

const NOBODY = 65_534;
const PASSWORD = 'a password for tests';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await promisify(server.close).call(server);
  return port;
}

const settings = (port) => `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 10
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Error
`;

/** A real Gitea on loopback, with an ordinary account for each name, whose token has the scopes given. */
export async function startGitea(accounts) {
  const [folder, port] = [mkdtempSync('/tmp/nuncio-gitea-'), await freePort()];
  const [program, config] = [join(folder, 'gitea'), join(folder, 'app.ini')];
  copyFileSync(join(await fetchOnce(['gitea']), 'bin', 'gitea'), program);
  writeFileSync(config, settings(port));
  // Gitea does not run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);
  const env = { HOME: folder, USER: 'git', PATH: `${dirname(findGit())}:/usr/bin:/bin` };
  const options = { ...user, cwd: folder, env };
  const place = ['--work-path', folder, '--config', config];
  const server = spawn(program, [...place, 'web'], { ...options, stdio: ['ignore', 'ignore', 'inherit'] });
  const ended = once(server, 'exit');
  const url = `http://127.0.0.1:${port}`;
  const tokens = {};

  async function stop() {
    server.kill('SIGKILL');
    await ended;
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  try {
    await vi.waitFor(() => fetch(`${url}/api/healthz`), { timeout: 90_000, interval: 200 });
    for (const [name, scopes] of Object.entries(accounts)) {
      const account = ['--username', name, '--email', `${name}@example.org`, '--password', PASSWORD];
      const words = [
        'admin',
        'user',
        'create',
        ...account,
        '--must-change-password=false',
        '--access-token',
        '--access-token-scopes',
        scopes,
      ];
      const { stdout } = await promisify(execFile)(program, [...place, ...words], options);
      [tokens[name]] = /\b[\da-f]{40}\b/.exec(stdout);
    }
  } catch (error) {
    await stop();
    throw error;
  }

  /** Calls the API as that account: with a body it posts, unless the path starts with another method. */
  async function as(name, request, body) {
    const [path, method = body ? 'POST' : 'GET'] = request.split(' ').toReversed();
    const headers = { authorization: `token ${tokens[name]}`, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${request}: ${response.status} ${text}`);
    return response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
  }

  return { url, tokens, as, stop };
}
