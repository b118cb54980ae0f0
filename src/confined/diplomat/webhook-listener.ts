import { once } from 'node:events';
import { createServer, type Server, STATUS_CODES } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { NuncioError } from '../../protocol/errors.ts';
import { DELIVERY_LIMITS, hostAndPort } from '../../protocol/link-webhooks.ts';
import type { DiplomatLimits } from './limits.ts';
import { causeOfListenFailure } from './listeners.ts';
import { type Reason, TURNED_AWAY, type WebhookIntake } from './webhook-intake.ts';

const CLIENT_ERRORS: Record<string, Reason> = {
  ERR_HTTP_REQUEST_TIMEOUT: TURNED_AWAY.timeout,
  HPE_HEADER_OVERFLOW: TURNED_AWAY.longHeaders,
};

/** The port that webhooks come to, and its connections. */
export class WebhookListener {
  readonly #limits: DiplomatLimits;
  readonly #intake: WebhookIntake;
  /** Oldest first. */
  readonly #sockets = new Set<Duplex>();
  #open: { address: string; port: number; server: Server } | undefined;

  constructor(limits: DiplomatLimits, intake: WebhookIntake) {
    this.#limits = limits;
    this.#intake = intake;
  }

  get port(): number | null {
    return this.#open?.port ?? null;
  }

  /** "" closes it. If the new address cannot be had, the old one is put back. */
  async moveTo(address: string, lastPort: number): Promise<void> {
    const before = this.#open;
    if (address === (before?.address ?? '')) return;
    this.close();
    try {
      if (address) await this.#bind(address, lastPort);
    } catch (error) {
      if (before) await this.#bind(before.address, before.port);
      throw error;
    }
  }

  close(): void {
    this.#open?.server.close();
    this.#open?.server.closeAllConnections();
    this.#open = undefined;
  }

  /** "Any port" means the last one if it is free, since that is where a tunnel points. */
  async #bind(address: string, lastPort: number): Promise<void> {
    const { host, port } = hostAndPort(address)!;
    let failure: unknown;
    for (const candidate of new Set([port || lastPort, port])) {
      const server = this.#createServer();
      try {
        await once(server.listen(candidate, host === 'localhost' ? '127.0.0.1' : host), 'listening');
        // A failed accept, as when descriptors run out, must not end the process.
        server.on('error', () => this.#intake.count(TURNED_AWAY.busy));
        this.#open = { address, port: (server.address() as AddressInfo).port, server };
        return;
      } catch (error) {
        failure = error;
      }
    }
    const cause = causeOfListenFailure(failure) ?? (failure as NodeJS.ErrnoException).code;
    throw new NuncioError('listen-failed', `Could not listen for webhooks on ${address}: ${cause}.`);
  }

  #createServer(): Server {
    const options = {
      headersTimeout: this.#limits.webhookHeadersMs,
      connectionsCheckingInterval: this.#limits.tickMs,
      maxHeaderSize: DELIVERY_LIMITS.headerBytes,
    };
    return createServer(options, (request, response) => void this.#intake.serve(request, response))
      .on('connection', (socket) => this.#admit(socket))
      .on('clientError', (error, socket) => this.#hangUp(socket, error));
  }

  /** When all are taken, the oldest connection with no request makes way: idle ones hold no place. */
  #admit(socket: Duplex): void {
    this.#sockets.add(socket);
    socket.on('close', () => this.#sockets.delete(socket));
    if (this.#sockets.size <= this.#limits.webhookConnections) return;
    const inUse = this.#intake.socketsInUse();
    const idle = this.#sockets.values().find((each) => !inUse.has(each))!;
    this.#sockets.delete(idle.destroy());
    this.#intake.count(TURNED_AWAY.busy);
  }

  #hangUp(socket: Duplex, { code = '' }: NodeJS.ErrnoException): void {
    if (socket.writable && code !== 'ECONNRESET' && !this.#intake.socketsInUse().has(socket)) {
      const reason = CLIENT_ERRORS[code] ?? TURNED_AWAY.malformed;
      this.#intake.count(reason);
      socket.write(`HTTP/1.1 ${reason.status} ${STATUS_CODES[reason.status]}\r\nconnection: close\r\n\r\n`);
    }
    socket.destroy();
  }
}
