import { hash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { type AddressInfo, isIP, type Server } from 'node:net';
import { extname } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Listener, Upgrader } from '@libp2p/interface';
import type { WebSocketsComponents } from '@libp2p/websockets';
import { multiaddr } from '@multiformats/multiaddr';
import { NuncioError } from '../../protocol/errors.ts';
import { hostAndPort } from '../../protocol/link-webhooks.ts';
import type { Configuration } from '../../protocol/link.ts';
import { isPublicAddress } from '../../system/public-address.ts';
import type { DiplomatLimits } from './limits.ts';
import { causeOfListenFailure } from './listeners.ts';
import { boundedWebSockets } from './websockets.ts';

type Guests = NonNullable<Configuration['guests']>;
type Components = WebSocketsComponents & { upgrader: Upgrader };

/** The parts of libp2p's WebSocket listener that the page shares its port through. */
interface Shared extends Listener {
  server: Server;
  httpRequestHandler(request: IncomingMessage, response: ServerResponse): void;
  onWsServerConnection(socket: unknown, request: Pick<IncomingMessage, 'socket'>): void;
}

const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
  vary: 'accept-encoding',
};

function pageServer(texts: Guests['files']): Shared['httpRequestHandler'] {
  const files = new Map(
    Object.entries(texts).map(([name, text]) => [
      name === 'index.html' ? '/' : `/${name}`,
      {
        type: TYPES[extname(name)],
        plain: Buffer.from(text),
        packed: gzipSync(text, { level: 9 }),
        etag: `W/"${hash('sha256', text, 'base64url')}"`,
      },
    ]),
  );
  return ({ method, url = '', headers }, response) => {
    const file = files.get(url.split('?')[0]!);
    if (!file || (method !== 'GET' && method !== 'HEAD'))
      return void response.writeHead(file ? 405 : 404, { ...HEADERS, connection: 'close' }).end();
    const { type, plain, packed, etag } = file;
    if (headers['if-none-match'] === etag) return void response.writeHead(304, { ...HEADERS, etag }).end();
    const isPacked = /\bgzip\b/.test(headers['accept-encoding'] ?? '');
    const described = {
      etag,
      'content-type': `${type}; charset=utf-8`,
      ...(isPacked && { 'content-encoding': 'gzip' }),
    };
    response.writeHead(200, { ...HEADERS, ...described }).end(isPacked ? packed : plain);
  };
}

/** Behind a proxy all guests would share one host's limits. The last entry is the one that the proxy itself wrote. */
function callerOf({ socket, headers }: IncomingMessage, isBehindProxy: boolean): string | undefined {
  const forwarded = String(headers['x-forwarded-for']).split(',').at(-1)!.trim();
  const isFromProxy = isBehindProxy && !isPublicAddress(`/ip/${socket.remoteAddress}`);
  return isFromProxy && isIP(forwarded) ? forwarded : socket.remoteAddress;
}

/** Serves the guests' page, and hands its WebSockets to libp2p like any peer's. It is in no profile or invite. */
export class GuestListener {
  readonly #components: Components;
  readonly #limits: DiplomatLimits;
  #guests: Guests | null = null;
  #listener: Shared | undefined;

  constructor(components: Components, limits: DiplomatLimits) {
    this.#components = components;
    this.#limits = limits;
  }

  get port(): number | null {
    return (this.#listener?.server.address() as AddressInfo | undefined)?.port ?? null;
  }

  async moveTo(guests: Guests | null): Promise<void> {
    const hasMoved = guests?.listen !== this.#guests?.listen;
    if (hasMoved) await this.close();
    if (hasMoved && guests) this.#listener = await this.#bind(guests);
    this.#guests = guests;
  }

  async close(): Promise<void> {
    const listener = this.#listener;
    [this.#listener, this.#guests] = [undefined, null];
    await listener?.close();
  }

  /** "Any port" means the last one if it is free, since a browser keeps its key for one origin. */
  async #bind({ listen, lastPort, files }: Guests): Promise<Shared> {
    const { host, port } = hostAndPort(listen)!;
    const address = host === 'localhost' ? '/ip4/127.0.0.1' : `/ip${isIP(host)}/${host}`;
    let failure: unknown;
    for (const candidate of new Set([port || lastPort, port])) {
      const { upgrader } = this.#components;
      const listener = boundedWebSockets(this.#components, this.#limits).createListener({
        upgrader,
      }) as Shared;
      const accept = listener.onWsServerConnection.bind(listener);
      listener.httpRequestHandler = pageServer(files);
      listener.onWsServerConnection = (socket, request) => {
        const remoteAddress = callerOf(request as IncomingMessage, this.#guests?.isBehindProxy ?? false);
        accept(socket, {
          socket: { remoteAddress, remotePort: request.socket.remotePort } as IncomingMessage['socket'],
        });
      };
      listener.server.maxConnections = this.#limits.guestSockets;
      try {
        await listener.listen(multiaddr(`${address}/tcp/${candidate}/ws`));
        return listener;
      } catch (error) {
        failure = error;
      }
    }
    throw new NuncioError(
      'listen-failed',
      `Could not listen for guests on ${listen}: ${causeOfListenFailure(failure) ?? 'the system refused'}.`,
    );
  }
}
