import { createRequire } from 'node:module';

/**
 * Every command pays for what the launcher loads. So Node's modules are required where they are used: an import would
 * load them at once, and with them all that they themselves put off, such as the streams of node:fs.
 */
export const require = createRequire(import.meta.url);
const { isAbsolute, join } = require('node:path');

export const ROOT = join(import.meta.dirname, '../');

/** A failure whose message is all that the user needs. */
export class SetupError extends Error {}

export function cacheFolder() {
  const configured = process.env.XDG_CACHE_HOME ?? '';
  return join(isAbsolute(configured) ? configured : join(require('node:os').homedir(), '.cache'), 'nuncio');
}

/** Standard output belongs to the command, which may be printing JSON. */
export function say(message) {
  process.stderr.write(`nuncio: ${message}\n`);
}

function digest(text) {
  return require('node:crypto').createHash('sha256').update(text).digest('hex');
}

/** The lock is an abstract socket, which the kernel frees however its holder ends. */
export async function withLock(folder, work) {
  let lock = await tryLock(folder);
  if (!lock) say(`waiting for another launch that is preparing ${folder}`);
  while (!lock) {
    await require('node:timers/promises').setTimeout(100);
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
    const server = require('node:net').createServer();
    server.on('error', (error) => (error.code === 'EADDRINUSE' ? resolve(undefined) : reject(error)));
    server.listen(`\0nuncio-${digest(folder)}`, () => resolve(server));
  });
}
