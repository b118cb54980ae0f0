import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/** Two small models, and a hub on loopback that redirects to its files as the real one does. */
export async function startHub() {
  const contents = { embed: randomBytes(200_000), rerank: randomBytes(100_000) };
  const pins = Object.entries(contents).map(([role, bytes]) => ({
    role,
    name: `makers/${role}`,
    revision: 'abc123',
    licence: 'MIT',
    files: { 'model.safetensors': { bytes: bytes.length, sha256: hash('sha256', bytes) } },
  }));
  /** `answer` takes a file's response over when it returns true. */
  const hub = { contents, pins, asked: [], served: [], answer: () => false };
  const server = createServer((request, response) => {
    hub.asked.push(request.url);
    const path = new URL(request.url, hub.url).pathname;
    const named = /^\/makers\/(\w+)\/resolve\/abc123\/model\.safetensors$/.exec(path);
    if (named) return response.writeHead(302, { location: `/files/${named[1]}` }).end();
    if (!path.startsWith('/files/')) return response.writeHead(404).end();
    const role = path.slice('/files/'.length);
    const start = Number(/\d+/.exec(request.headers.range ?? '0')[0]);
    hub.served.push(`${role} from ${start}`);
    if (!hub.answer(response, role))
      response.writeHead(start ? 206 : 200).end(contents[role].subarray(start));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(hub, { url: `http://127.0.0.1:${server.address().port}` });
}
