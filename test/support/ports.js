import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below the range that the kernel hands out, so that nothing takes one while its server is down. */
export async function freePorts(count) {
  const ports = [];
  for (let port = randomInt(20_000, 30_000); ports.length < count; port += 1) {
    const server = createServer().listen(port, '127.0.0.1');
    if (await once(server, 'listening').catch(() => false)) ports.push(port);
    server.close();
  }
  return ports;
}
