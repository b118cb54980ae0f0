import { once } from 'node:events';
import { createServer, ServerResponse, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { asNuncioError, NuncioError } from '../../../protocol/errors.ts';
import { hostAndPort } from '../../../protocol/link-webhooks.ts';
import { SECOND } from '../../../protocol/time.ts';
import { CONTROL_PROTOCOL } from '../../../system/remote-control.ts';
import { type Access, sendFailure } from './exchange.ts';
import { checkedOrigin, SAFETY_HEADERS } from './guards.ts';
import { createRoutes } from './routes.ts';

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
