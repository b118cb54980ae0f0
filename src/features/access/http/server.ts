import { once } from 'node:events';
import { type IncomingMessage, createServer, ServerResponse, type Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { NuncioError, asNuncioError } from '../../../protocol/errors.ts';
import { hostAndPort } from '../../../protocol/link-webhooks.ts';
import { SECOND } from '../../../protocol/time.ts';
import type { Settings } from '../../../store/settings.ts';
import { LOOPBACK_NAMES, CONTROL_PROTOCOL } from '../../../system/remote-control.ts';
import { type Access, sendFailure } from './exchange.ts';
import { createRoutes } from './routes.ts';

const SAFETY_HEADERS = new Map([
  [
    'content-security-policy',
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  ],
  ['x-frame-options', 'DENY'],
  ['x-content-type-options', 'nosniff'],
  ['referrer-policy', 'no-referrer'],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['cache-control', 'no-store'],
]);

/**
 * The origin that a request is for. An unknown Host is a name that someone else has pointed at this machine.
 * Any port passes, since a container maps ports. A proxy must pass the Host on.
 */
function checkedOrigin(settings: Settings, { headers }: IncomingMessage): string {
  const host = URL.parse(`http://${headers.host ?? ''}`);
  const published = URL.parse(settings.get('console.publicUrl'));
  const listening = URL.parse(`http://${settings.get('console.listen')}`);
  const isDirect = host && [...LOOPBACK_NAMES, listening?.hostname].includes(host.hostname);
  const isPublished =
    host && host.hostname === published?.hostname && (!isDirect || host.port === published.port);
  const origin = isPublished ? published.origin : isDirect ? host.origin : undefined;
  if (!origin)
    throw new NuncioError(
      'denied',
      'The console does not answer to this host name.',
      'Open it at localhost, or set console.publicUrl.',
    );
  if (headers.origin !== undefined && headers.origin !== origin)
    throw new NuncioError(
      'denied',
      'The request comes from another origin.',
      'A proxy in front of the console must pass the Host header on.',
    );
  return origin;
}

const TIMEOUTS = {
  headersTimeout: 10 * SECOND,
  requestTimeout: 30 * SECOND,
  connectionsCheckingInterval: SECOND,
};
const MOST_CONNECTIONS = 256;
const LAST_ANSWERS_MS = SECOND;
/** A passkey needs a name, not an address. */
const REACHED_AS_LOCALHOST = new Set(['127.0.0.1', '::1', '0.0.0.0', '::']);
const OTHER_LOOPBACK: Record<string, string> = { '127.0.0.1': '::1', '0.0.0.0': '::1', '::1': '127.0.0.1' };
const NO_SUCH_ADDRESS: unknown[] = ['EADDRNOTAVAIL', 'EAFNOSUPPORT'];

const portOf = ([first]: Server[]): number => (first!.address() as AddressInfo).port;

/** The console's listener, which follows the setting `console.listen`. */
export class ConsoleServer {
  readonly #core: Access;
  readonly #routes = createRoutes();
  readonly #upgraded = new Set<Socket>();
  #servers: Server[] = [];
  #address = '';
  url: string | null = null;

  constructor(core: Access) {
    this.#core = core;
  }

  async apply(): Promise<void> {
    const { settings, facts } = this.#core.store;
    const address = settings.get('console.listen');
    if (address === this.#address) return;
    this.close();
    if (address === '') return;
    const { host, port } = hostAndPort(address.replace('localhost', '127.0.0.1'))!;
    const kept = port === 0 ? facts.get('consolePort') : undefined;
    this.#servers = await (kept
      ? this.#listen(host, kept).catch(() => this.#listen(host, 0))
      : this.#listen(host, port));
    const bound = portOf(this.#servers);
    if (port === 0) facts.set('consolePort', bound);
    this.#address = address;
    this.url = `http://${REACHED_AS_LOCALHOST.has(host) ? 'localhost' : address.replace(/:\d+$/, '')}:${bound}`;
  }

  close(): void {
    for (const server of this.#servers) {
      // The call that moves or stops the console may have come through it.
      setTimeout(() => server.closeAllConnections(), LAST_ANSWERS_MS).unref();
      server.close();
    }
    for (const socket of this.#upgraded) setTimeout(() => socket.destroy(), LAST_ANSWERS_MS).unref();
    [this.#servers, this.#address, this.url] = [[], '', null];
  }

  /** `localhost` is two addresses. Whoever held the port on the other one would share the console's origin. */
  async #listen(host: string, port: number): Promise<Server[]> {
    const servers: Server[] = [];
    try {
      servers.push(await this.#bind(host, port));
      const twin = OTHER_LOOPBACK[host];
      if (twin) servers.push(await this.#bind(twin, portOf(servers)));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (servers.length > 0 && NO_SUCH_ADDRESS.includes(code)) return servers;
      servers[0]?.close();
      throw new NuncioError(
        'listen-failed',
        `The console cannot listen on port ${port} of ${host} (${code}).`,
        'Choose another with "nuncio up --console 127.0.0.1:0".',
      );
    }
    return servers;
  }

  async #bind(host: string, port: number): Promise<Server> {
    const server = createServer(
      { ...TIMEOUTS, shouldUpgradeCallback: ({ headers }) => headers.upgrade === CONTROL_PROTOCOL },
      (request, response) => void this.#answer(request, response),
    );
    server.on('upgrade', (request) => this.#upgrade(request));
    server.maxConnections = MOST_CONNECTIONS;
    await once(server.listen(port, host), 'listening');
    return server.on('error', (error) =>
      this.#core.log.error({ err: error }, 'the console could not accept'),
    );
  }

  /** Node leaves such a connection to us, but it passes the same guards as any request. */
  #upgrade(request: IncomingMessage): void {
    const { socket } = request;
    this.#upgraded.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => this.#upgraded.delete(socket));
    const response = new ServerResponse(request);
    response.assignSocket(socket);
    response.on('finish', () => socket.destroySoon());
    void this.#answer(request, response);
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const core = this.#core;
    response.setHeaders(SAFETY_HEADERS);
    try {
      if (!core.running) throw new NuncioError('unavailable');
      const origin = checkedOrigin(core.store.settings, request);
      const path = request.url!.split('?')[0]!;
      const route =
        this.#routes[`${request.method} ${path}`] ??
        this.#routes[`${request.method} /${path.split('/')[1]}/*`];
      if (!route) throw new NuncioError('not-found', 'There is no such page.');
      await route({ core, request, response, origin });
    } catch (thrown) {
      const error = asNuncioError(thrown);
      if (error.code === 'internal' && !response.destroyed)
        core.log.error({ err: error.cause }, 'a console request failed');
      sendFailure(response, error);
    }
  }
}
