import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Core } from '../../actors/core.ts';
import { asNuncioError, NuncioError } from '../../protocol/errors.ts';
import { hostAndPort } from '../../protocol/link-webhooks.ts';
import { SECOND } from '../../protocol/time.ts';
import { sendFailure } from './exchange.ts';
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

/** The console's listener, which follows the setting `console.listen`. */
export class ConsoleServer {
  readonly #core: Core;
  readonly #routes = createRoutes();
  #server: Server | undefined;
  #address = '';
  url: string | null = null;

  constructor(core: Core) {
    this.#core = core;
  }

  async apply(): Promise<void> {
    const { settings, facts } = this.#core.store;
    const address = settings.get('console.listen');
    if (address === this.#address) return;
    this.close();
    if (address === '') return;
    const { host, port } = hostAndPort(address)!;
    const kept = port === 0 ? facts.get('consolePort') : undefined;
    this.#server = await (kept
      ? this.#listen(host, kept).catch(() => this.#listen(host, 0))
      : this.#listen(host, port));
    const bound = (this.#server.address() as AddressInfo).port;
    if (port === 0) facts.set('consolePort', bound);
    this.#address = address;
    this.url = `http://${REACHED_AS_LOCALHOST.has(host) ? 'localhost' : address.replace(/:\d+$/, '')}:${bound}`;
  }

  close(): void {
    const server = this.#server?.close();
    // The call that moves or stops the console may have come through it.
    if (server) setTimeout(() => server.closeAllConnections(), LAST_ANSWERS_MS).unref();
    [this.#server, this.#address, this.url] = [undefined, '', null];
  }

  async #listen(host: string, port: number): Promise<Server> {
    const server = createServer(TIMEOUTS, (request, response) => void this.#answer(request, response));
    server.maxConnections = MOST_CONNECTIONS;
    await once(server.listen(port, host), 'listening').catch((error: NodeJS.ErrnoException) => {
      throw new NuncioError(
        'listen-failed',
        `The console cannot listen on port ${port} of ${host} (${error.code}).`,
        'Choose another with "nuncio up --console 127.0.0.1:0".',
      );
    });
    return server.on('error', (error) =>
      this.#core.log.error({ err: error }, 'the console could not accept'),
    );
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
