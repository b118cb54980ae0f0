import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse, STATUS_CODES } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { isIP, connect, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect as connectSecurely, TLSSocket } from 'node:tls';
import { RUN_LIMITS } from '../../../protocol/runs.ts';
import { isPublicAddress } from '../../../system/public-address.ts';
import { socketAddress } from '../../../system/socket-path.ts';
import { passOn, splice } from '../../../system/streams.ts';
import { covers, type Destination, destinationOf, destinationOfUrl } from './hosts.ts';
import type { Provider } from './provider.ts';

const TLS_HANDSHAKE = 0x16;
const LOCAL = 'It is a local or private address, which only "nuncio agents add --host" allows.';

export interface ProxyOrders {
  hosts: string[];
  provider: Provider | undefined;
  /** Resolves with why the host may not be reached, or with nothing if it may. */
  objection: (destination: Destination, isListed: boolean) => Promise<string | undefined>;
  /** For what is refused without anyone being asked. */
  onRefusal: (host: string) => void;
}

class Refusal extends Error {}

const isPublic = (host: string): boolean => isPublicAddress(`/host/${host}`);

function answerTo(error: unknown): [status: number, text: string] {
  const { message } = error as Error;
  return error instanceof Refusal
    ? [403, `Nuncio does not let this agent reach that host. ${message}\n`]
    : [
        502,
        `Nuncio's proxy could not reach that host: ${(error as NodeJS.ErrnoException).code ?? message}\n`,
      ];
}

function ignore(): void {}

class Proxy {
  readonly #orders: ProxyOrders;
  readonly #open = new Set<Duplex>();
  readonly #server = createServer((incoming, outgoing) => {
    const url = URL.parse(incoming.url ?? '');
    if (url?.protocol !== 'http:') return void outgoing.writeHead(400).end();
    this.#forward(destinationOfUrl(url.href), url.pathname + url.search, incoming, outgoing);
  });

  constructor(orders: ProxyOrders) {
    this.#orders = orders;
    this.#server.maxConnections = RUN_LIMITS.proxyConnections;
    this.#server.on('connection', (socket) => this.#track(socket));
    this.#server.on('connect', ({ url = '' }, client, head) => {
      this.#tunnel(destinationOf(url), client, head).catch((error: unknown) => {
        const [status, text] = answerTo(error);
        const answer = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\n\r\n${text}`;
        client.end(answer, () => client.destroy());
      });
    });
  }

  async listen(path: string): Promise<void> {
    await once(this.#server.listen(socketAddress(path)), 'listening');
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#open) socket.destroy();
  }

  #track<Stream extends Duplex>(socket: Stream): Stream {
    this.#open.add(socket);
    return socket.on('error', ignore).on('close', () => this.#open.delete(socket));
  }

  #refuse(host: string, why: string): never {
    this.#orders.onRefusal(host);
    throw new Refusal(why);
  }

  /** A name is looked up only once it is allowed, since a look-up carries it out. Its addresses are dialled as they were checked. */
  async #dial(destination: Destination | undefined): Promise<Socket> {
    if (!destination) this.#refuse('a malformed host', 'Its name is malformed.');
    const { hosts, objection } = this.#orders;
    const { name, host, port } = destination;
    const isListed = hosts.some((pattern) => covers(pattern, destination));
    if (!isListed && !isPublic(host)) this.#refuse(name, LOCAL);
    const why = await objection(destination, isListed);
    if (why) throw new Refusal(why);
    const found = (await lookup(host, { all: true })).filter(({ address, family }) => {
      const literal = destinationOf(family === 6 ? `[${address}]` : address, port);
      return literal && (hosts.includes(literal.name) || isPublic(address));
    });
    if (found.length === 0) this.#refuse(name, LOCAL);
    if (!this.#server.listening || this.#open.size > 3 * RUN_LIMITS.proxyConnections)
      throw new Error('too many connections are open');
    const socket = connect({
      host,
      port,
      allowHalfOpen: true,
      autoSelectFamily: true,
      lookup: (_host, _options, answer) => process.nextTick(answer, null, found),
    });
    await once(this.#track(socket), 'connect');
    return socket;
  }

  #providerAt(destination: Destination | undefined): Provider | undefined {
    const { provider } = this.#orders;
    return provider?.destination.name === destination?.name ? provider : undefined;
  }

  async #tunnel(destination: Destination | undefined, client: Duplex, head: Buffer): Promise<void> {
    const provider = this.#providerAt(destination);
    const upstream = provider ? undefined : await this.#dial(destination);
    if (client.destroyed) return void upstream?.destroy();
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.unshift(head);
    if (upstream) splice(client, upstream);
    else client.once('readable', () => this.#answerAs(provider!, client));
  }

  /** A local model is spoken to in plain HTTP, through a tunnel too. */
  #answerAs({ destination, identity }: Provider, client: Duplex): void {
    const first = client.read() as Buffer | null;
    if (!first) return void client.destroy();
    client.unshift(first);
    const server = first[0] === TLS_HANDSHAKE ? createSecureServer(identity) : createServer();
    server.keepAliveTimeout = 0;
    server.on('request', (incoming: IncomingMessage, outgoing: ServerResponse) => {
      if (incoming.url?.startsWith('/')) this.#forward(destination, incoming.url, incoming, outgoing);
      else outgoing.writeHead(400).end();
    });
    server.emit('connection', client);
  }

  #forward(
    destination: Destination | undefined,
    path: string,
    incoming: IncomingMessage,
    outgoing: ServerResponse,
  ): void {
    this.#relay(destination, path, incoming, outgoing).catch((error: unknown) => {
      const [status, text] = answerTo(error);
      if (outgoing.headersSent) outgoing.destroy();
      else outgoing.writeHead(status).end(text);
    });
  }

  async #relay(
    destination: Destination | undefined,
    path: string,
    incoming: IncomingMessage,
    outgoing: ServerResponse,
  ): Promise<void> {
    const provider = this.#providerAt(destination);
    const { 'proxy-connection': _connection, upgrade, ...given } = incoming.headers;
    // Its frames could not be searched for the key. Codex takes this status as the cue to use plain requests.
    if (provider && upgrade?.toLowerCase() === 'websocket') return void outgoing.writeHead(426).end();
    const isSecure = incoming.socket instanceof TLSSocket;
    const dialled = await this.#dial(destination);
    if (outgoing.destroyed) return void dialled.destroy();
    outgoing.on('close', () => dialled.destroy());
    const socket = provider ? await this.#fitForKey(provider, dialled, isSecure) : dialled;
    // The agent's own Host could name another customer of the same servers.
    const headers = { ...given, host: new URL(`http${isSecure ? 's' : ''}://${destination!.name}`).host };
    const { reply, ...sent } = provider?.credential.exchange(path, headers) ?? { path, headers };
    const upstream = request({ createConnection: () => socket, method: incoming.method, ...sent });
    incoming.pipe(upstream.on('error', ignore));
    const [response] = (await once(upstream, 'response')) as [IncomingMessage];
    if (reply) reply(response, outgoing);
    else passOn(response, outgoing.writeHead(response.statusCode ?? 502, response.rawHeaders));
  }

  async #fitForKey({ destination: { host, name }, trust }: Provider, socket: Socket, isSecure: boolean) {
    if (!isSecure && isPublic(socket.remoteAddress ?? ''))
      this.#refuse(name, 'Its key is not sent over the internet without TLS.');
    if (!isSecure) return socket;
    const secured = connectSecurely({
      socket,
      host,
      ...(!isIP(host) && { servername: host }),
      secureContext: trust,
      rejectUnauthorized: true,
    });
    await once(secured.on('error', ignore), 'secureConnect');
    return secured;
  }
}

/** An agent's only way out. Returns how to close it, with every connection. */
export async function openProxy(path: string, orders: ProxyOrders): Promise<() => void> {
  const proxy = new Proxy(orders);
  await proxy.listen(path);
  return () => proxy.close();
}
