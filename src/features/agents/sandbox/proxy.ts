import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse, STATUS_CODES } from 'node:http';
import { isIP, connect, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { invalidInput } from '../../../protocol/errors.ts';
import { isPublicAddress } from '../../../system/public-address.ts';
import { socketAddress } from '../../../system/socket-path.ts';
import { passOn, splice } from '../../../system/streams.ts';

const FIRST_UNPRIVILEGED_PORT = 1024;
const HOST_AND_PORT = /^([\p{L}\d_.-]{1,253}|\[[\da-f:.]+\])(?::(\d{1,5}))?$/iu;

interface Destination {
  /** HOST:PORT in its one spelling. */
  name: string;
  host: string;
  port: number;
}

export function destinationOf(text: string, defaultPort = 443): Destination | undefined {
  const [, written, digits] = HOST_AND_PORT.exec(text) ?? [];
  const host = written && URL.parse(`http://${written}`)?.hostname;
  const port = Number(digits ?? defaultPort);
  if (!host || port < 1 || port > 65_535) return undefined;
  return { name: `${host}:${port}`, host: host.replaceAll(/[[\]]/g, ''), port };
}

export function isLoopback({ host }: Destination): boolean {
  return host === '127.0.0.1' || host === '::1';
}

export function checkedHost(text: string): string {
  const destination = destinationOf(text);
  if (!destination)
    throw invalidInput(`"${text}" is not HOST or HOST:PORT.`, 'Leave out the scheme and path.');
  if (isLoopback(destination) && destination.port < FIRST_UNPRIVILEGED_PORT)
    throw invalidInput(`A local server needs a port from ${FIRST_UNPRIVILEGED_PORT} up.`);
  if (destination.host !== 'localhost') return destination.name;
  throw invalidInput('A local server is listed by address.', `Use 127.0.0.1:${destination.port}.`);
}

/** The addresses that may be dialled. They are dialled as they are, so that no second look-up can differ. */
async function allowedAddresses(hosts: string[], { name, host, port }: Destination): Promise<string[]> {
  if (!hosts.includes(name)) return [];
  if (isIP(host)) return [host];
  return (await lookup(host, { all: true }))
    .filter(({ address, family }) => {
      const literal = destinationOf(family === 6 ? `[${address}]` : address, port);
      return literal && (hosts.includes(literal.name) || isPublicAddress(`/ip${family}/${address}`));
    })
    .map(({ address }) => address);
}

const CONNECTIONS = 128;
const REFUSAL =
  'Nuncio does not let this agent reach that host. The owner lists hosts with "nuncio agents add".\n';

type Dial = (destination: Destination | undefined) => Promise<Duplex | 403 | 502>;

function ignore(): void {}

async function tunnel(dial: Dial, incoming: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
  const upstream = await dial(destinationOf(incoming.url ?? ''));
  if (typeof upstream === 'number') {
    const answer = `HTTP/1.1 ${upstream} ${STATUS_CODES[upstream]}\r\nconnection: close\r\n\r\n`;
    client.end(answer + (upstream === 403 ? REFUSAL : ''), () => client.destroy());
    return;
  }
  if (client.destroyed) return void upstream.destroy();
  client.write('HTTP/1.1 200 OK\r\n\r\n');
  upstream.write(head);
  splice(client, upstream);
}

async function forward(dial: Dial, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const url = URL.parse(incoming.url ?? '');
  if (url?.protocol !== 'http:') return void outgoing.writeHead(400).end();
  const socket = await dial(destinationOf(url.host, 80));
  if (typeof socket === 'number') return void outgoing.writeHead(socket).end(socket === 403 ? REFUSAL : '');
  if (outgoing.destroyed) return void socket.destroy();
  outgoing.on('close', () => socket.destroy());
  const { 'proxy-connection': _connection, ...headers } = incoming.headers;
  const upstream = request({
    createConnection: () => socket,
    method: incoming.method,
    path: url.pathname + url.search,
    headers: { ...headers, host: url.host },
  });
  incoming.pipe(upstream.on('error', () => outgoing.destroy()));
  const [response] = (await once(upstream, 'response')) as [IncomingMessage];
  passOn(response, outgoing.writeHead(response.statusCode ?? 502, response.rawHeaders));
}

/** An agent's only way out. Returns how to close it, with every connection. */
export async function openProxy(
  path: string,
  hosts: string[],
  onRefusal: (host: string) => void,
): Promise<() => void> {
  const open = new Set<Socket>();
  const track = (socket: Socket): Socket => {
    open.add(socket);
    return socket.on('error', ignore).on('close', () => open.delete(socket));
  };
  const dial: Dial = async (destination) => {
    try {
      const addresses = destination ? await allowedAddresses(hosts, destination) : [];
      if (!destination || addresses.length === 0) {
        onRefusal(destination?.name ?? 'a malformed host');
        return 403;
      }
      const found = addresses.map((address) => ({ address, family: isIP(address) }));
      const socket = connect({
        host: destination.host,
        port: destination.port,
        allowHalfOpen: true,
        autoSelectFamily: true,
        lookup: (_host, _options, answer) => process.nextTick(answer, null, found),
      });
      await once(track(socket), 'connect');
      return socket;
    } catch {
      return 502;
    }
  };
  const server = createServer((incoming, outgoing) => {
    forward(dial, incoming, outgoing).catch(() => outgoing.destroy());
  });
  server.on('connection', track).on('connect', (incoming, client, head) => {
    tunnel(dial, incoming, client, head).catch(() => client.destroy());
  });
  server.maxConnections = CONNECTIONS;
  await once(server.listen(socketAddress(path)), 'listening');
  return () => {
    server.close();
    for (const socket of open) socket.destroy();
  };
}
