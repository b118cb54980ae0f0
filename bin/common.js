import { createHash } from 'node:crypto';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** A failure whose message is all that the user needs. */
export class SetupError extends Error {}

export function cacheFolder() {
  const configured = process.env.XDG_CACHE_HOME ?? '';
  return join(isAbsolute(configured) ? configured : join(homedir(), '.cache'), 'nuncio');
}

/** Standard output belongs to the command, which may be printing JSON. */
export function say(message) {
  process.stderr.write(`nuncio: ${message}\n`);
}

export function digest(text) {
  return createHash('sha256').update(text).digest('hex');
}

/** The lock is an abstract socket, which the kernel frees however its holder ends. */
export async function withLock(folder, work) {
  let lock = await tryLock(folder);
  if (!lock) say(`waiting for another launch that is preparing ${folder}`);
  while (!lock) {
    await sleep(100);
    lock = await tryLock(folder);
  }
  try {
    return await work();
  } finally {
    lock.close();
  }
}

function tryLock(folder) {
  return new Promise((resolve, reject) => {
    const server = createServer();
    server.on('error', (error) => (error.code === 'EADDRINUSE' ? resolve(undefined) : reject(error)));
    server.listen(`\0nuncio-${digest(folder)}`, () => resolve(server));
  });
}
