import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { LIMITS } from '../../protocol/limits.ts';
import type { Answer } from '../../protocol/link-channel.ts';
import {
  DELIVERY_LIMITS,
  type DeliveryReply,
  TRIGGER_IN_PATH,
  type DeliveryHead,
} from '../../protocol/link-webhooks.ts';
import type { DroppedCount, DiplomatMessage } from '../../protocol/link.ts';
import type { DiplomatLimits } from './limits.ts';

export const TURNED_AWAY = {
  malformed: { status: 400, outcome: 'malformed', code: 'malformed' },
  notFound: { status: 404, outcome: 'not-found', code: 'not-found' },
  notPost: { status: 405, outcome: 'post-only', code: 'malformed' },
  timeout: { status: 408, outcome: 'timeout', code: 'timeout' },
  tooLarge: { status: 413, outcome: 'too-large', code: 'frame-too-large' },
  longHeaders: { status: 431, outcome: 'too-large', code: 'frame-too-large' },
  busy: { status: 503, outcome: 'busy', code: 'busy' },
  unavailable: { status: 503, outcome: 'unavailable', code: 'unavailable' },
} as const;
export type Reason = (typeof TURNED_AWAY)[keyof typeof TURNED_AWAY];

const RETRY_AFTER_SECONDS = 5;
/** What a proxy in front may add for its own use. No signature covers it. */
const WITHHELD_HEADERS = new Set(['authorization', 'proxy-authorization', 'cookie']);

interface Arrival {
  socket: Duplex;
  since: number;
  bytes: number;
  /** Set while the body is being read. */
  stop?: (reason: Reason) => void;
}

/** Reads webhook requests within the limits, and hands each whole one to the Core. */
export class WebhookIntake {
  readonly #limits: DiplomatLimits;
  readonly #forward: Forward;
  /** Oldest first. */
  readonly #arrivals = new Set<Arrival>();
  readonly #dropped = new Map<DroppedCount['code'], number>();
  #bytes = 0;

  constructor(limits: DiplomatLimits, forward: Forward) {
    this.#limits = limits;
    this.#forward = forward;
  }

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const limits = this.#limits;
    const name = /^\/([^/?]*)\/?(?:\?|$)/.exec(request.url ?? '')?.[1] ?? '';
    if (!TRIGGER_IN_PATH.test(name)) return this.#turnAway(response, TURNED_AWAY.notFound);
    if (request.method !== 'POST') return this.#turnAway(response, TURNED_AWAY.notPost);
    if (Number(request.headers['content-length']) > limits.webhookBodyBytes)
      return this.#turnAway(response, TURNED_AWAY.tooLarge);
    if (this.#arrivals.size >= limits.webhookRequests && !this.#displaceSlowSender())
      return this.#turnAway(response, TURNED_AWAY.busy);

    const arrival: Arrival = { socket: request.socket, since: performance.now(), bytes: 0 };
    this.#arrivals.add(arrival);
    const body = await this.#read(request, arrival);
    if (!Buffer.isBuffer(body)) return this.#turnAway(response, body);
    const reply = await this.#forward({ name, headers: headersOf(request) }, body);
    this.#release(arrival);
    if (!reply) return this.#turnAway(response, TURNED_AWAY.unavailable);
    writeReply(response, reply);
    response.end();
  }

  socketsInUse(): Set<Duplex> {
    return new Set(this.#arrivals.values().map(({ socket }) => socket));
  }

  count({ code }: Reason): void {
    this.#dropped.set(code, (this.#dropped.get(code) ?? 0) + 1);
  }

  takeDropped(): DroppedCount[] {
    const counts = [...this.#dropped].map(([code, count]) => ({ code, count }));
    this.#dropped.clear();
    return counts;
  }

  /** Bytes count as they come, so that a mere claim of a length reserves nothing. */
  #read(request: IncomingMessage, arrival: Arrival): Promise<Buffer | Reason> {
    const limits = this.#limits;
    const { promise, resolve } = Promise.withResolvers<Buffer | Reason>();
    // One growing buffer: a list of one-byte chunks would take a hundred times their size.
    let body = Buffer.alloc(0);
    const finish = (result: Buffer | Reason): void => {
      clearTimeout(deadline);
      request.off('data', take).off('end', complete).off('close', cutShort);
      arrival.stop = undefined;
      body = Buffer.alloc(0);
      if (!Buffer.isBuffer(result)) this.#release(arrival);
      resolve(result);
    };
    const take = (chunk: Buffer): void => {
      const size = arrival.bytes + chunk.length;
      if (size > limits.webhookBodyBytes) return finish(TURNED_AWAY.tooLarge);
      while (this.#bytes + chunk.length > limits.webhookBytes)
        if (!this.#displaceSlowSender((other) => other !== arrival && other.bytes > 0))
          return finish(TURNED_AWAY.busy);
      if (size > body.length) body = Buffer.concat([body], Math.min(2 * size, limits.webhookBodyBytes));
      arrival.bytes += chunk.copy(body, arrival.bytes);
      this.#bytes += chunk.length;
    };
    const complete = (): void => finish(body.subarray(0, arrival.bytes));
    const cutShort = (): void => finish(TURNED_AWAY.malformed);
    const deadline = setTimeout(finish, limits.webhookBodyMs, TURNED_AWAY.timeout);
    arrival.stop = finish;
    request.on('data', take).on('end', complete).on('close', cutShort);
    return promise;
  }

  /** When there is no room, whoever has been sending for longest makes way, once its grace is over. */
  #displaceSlowSender(wouldHelp: (arrival: Arrival) => boolean = () => true): boolean {
    const oldest = this.#arrivals.values().find((arrival) => arrival.stop && wouldHelp(arrival));
    if (!oldest || performance.now() - oldest.since < this.#limits.webhookGraceMs) return false;
    oldest.stop?.(TURNED_AWAY.timeout);
    return true;
  }

  #release(arrival: Arrival): void {
    if (this.#arrivals.delete(arrival)) this.#bytes -= arrival.bytes;
  }

  /** Closing on a sender in mid-body would reset the connection before it has read the reply. */
  #turnAway(response: ServerResponse, reason: Reason): void {
    this.count(reason);
    writeReply(response.setHeader('connection', 'close'), reason);
    if (response.req.complete || response.req.destroyed) return void response.end();
    const linger = setTimeout(() => response.end(), this.#limits.webhookLingerMs).unref();
    response.on('close', () => clearTimeout(linger));
    response.req.on('end', () => response.end()).resume();
  }
}

function headersOf({ headers }: IncomingMessage): Record<string, string> {
  const passed = Object.entries(headers)
    .filter(([name]) => !WITHHELD_HEADERS.has(name))
    .slice(0, DELIVERY_LIMITS.headers);
  return Object.fromEntries(passed.map(([name, value]) => [name, String(value)]));
}

function writeReply(response: ServerResponse, { status, outcome }: DeliveryReply): void {
  const text = JSON.stringify({ outcome });
  if (status === 503) response.setHeader('retry-after', RETRY_AFTER_SECONDS);
  if (status === 405) response.setHeader('allow', 'POST');
  response.writeHead(status, {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(text),
  });
  response.write(text);
}

/** Resolves with nothing if the Core gave no reply. */
type Forward = (head: DeliveryHead, body: Buffer) => Promise<DeliveryReply | undefined>;

/** Each part waits for the last to be taken, so a peer's message is never behind a whole body. */
export function forwarder(askCore: (message: DiplomatMessage, body?: Buffer) => Promise<Answer>): Forward {
  let lastId = 0;
  return async (head, body) => {
    const id = ++lastId;
    let answer = await askCore({ type: 'delivery', id, ...head, bytes: body.length });
    for (let sent = 0; answer === undefined && sent < body.length; sent += LIMITS.requestBytes)
      answer = await askCore({ type: 'delivery-part', id }, body.subarray(sent, sent + LIMITS.requestBytes));
    return Buffer.isBuffer(answer) ? (JSON.parse(answer.toString()) as DeliveryReply) : undefined;
  };
}
