import { EventEmitter, once } from 'node:events';
import { chmod, mkdir, rm } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import type { Logger } from 'pino';
import { asNuncioError, type ErrorCode, NuncioError } from '../../protocol/errors.ts';
import { type Refusal, refusal } from '../../protocol/frames.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { type Answer, LinkChannel } from '../../protocol/link-channel.ts';
import type { DeliveryHead, DeliveryReply } from '../../protocol/link-webhooks.ts';
import {
  type Configuration,
  type CoreMessage,
  type Destination,
  type DiplomatMessage,
  diplomatMessage,
  LINK_LIMITS,
  type Origin,
  type Reach,
  type RelayReport,
  relayReport,
  type Route,
  route,
} from '../../protocol/link.ts';
import { socketAddress } from '../../system/socket-path.ts';
import { DeliveryParts } from './delivery-parts.ts';

export type { Origin, Refusal };

export interface LinkHandlers {
  configuration(): Configuration;
  /** `undefined` drops the request: nothing is sent. */
  onRequest(origin: Origin, payload: Buffer): Promise<Buffer | Refusal | undefined>;
  /** Resolves once the fault is audited. If it rejects, nothing is sent. */
  onFault(origin: Origin, code: ErrorCode): Promise<void>;
  onDropped(counts: { code: ErrorCode; count: number; transport?: string }[]): void;
  /** Dialable addresses without `/p2p`, after every start and change. */
  onAddresses(addresses: string[], listening: string[]): void;
  /** A relay has given this node a reservation, or has failed to. */
  onRelay(transport: string, isReserved: boolean): void;
  /** After every start and change; `null` for a listener that is off. */
  onPorts(ports: Record<'webhooks' | 'guests', number | null>): void;
  /** A whole webhook request, of which nothing has been verified. */
  onDelivery(head: DeliveryHead, body: Buffer): Promise<DeliveryReply>;
}

export interface DiplomatLink {
  /** Resolves when the Diplomat listens. Rejects with `listen-failed`, or `unavailable` if none comes. */
  ready(): Promise<void>;
  /** Applies `configuration()` anew. After a `listen-failed` the old listeners are back. */
  reconfigure(): Promise<void>;
  setBonded(transport: string, bonded: boolean): void;
  /** Rejects with `unreachable`, `timeout`, `unavailable`, a bad frame's code or the peer's refusal. */
  send(to: Destination, payload: Buffer): Promise<Buffer>;
  /** How a peer can be reached now. It connects if need be, and sends no request. */
  route(to: Destination): Promise<Route>;
  relays(): Promise<RelayReport>;
  /** What the running Diplomat last said of the ways to this node. */
  reach(): Reach | null;
  /** Has the Diplomat give back what it holds outside this machine, before it is killed. */
  leave(): Promise<void>;
  close(): Promise<void>;
}

type Channel = LinkChannel<DiplomatMessage, CoreMessage>;

/** A peer's request and the few words that say where it came from. */
const MESSAGE_BYTES = LIMITS.requestBytes + 1024;

/** The Core's end of the link. The Diplomat may be hostile: one that breaks a rule is hung up on. */
export async function openDiplomatLink(
  socketPath: string,
  handlers: LinkHandlers,
  log: Logger,
): Promise<DiplomatLink> {
  const events = new EventEmitter().setMaxListeners(0);
  let current: { channel: Channel; configured: Promise<Answer>; reach?: Reach } | undefined;
  let closed = false;
  const deliveries = new DeliveryParts((head, body) => handlers.onDelivery(head, body));

  async function configure(channel: Channel): Promise<Answer> {
    try {
      const message = { type: 'configure', configuration: handlers.configuration() } as const;
      return await channel.call(message, undefined, LINK_LIMITS.startMs);
    } catch (error) {
      log.error({ err: error }, "the Diplomat's configuration could not be read");
      return asNuncioError(error);
    }
  }

  function accept(socket: Socket): void {
    current?.channel.close();
    deliveries.abandonUnfinished();
    const channel: Channel = new LinkChannel(socket, {
      schema: diplomatMessage,
      messageBytes: MESSAGE_BYTES,
      async onMessage(message, body) {
        if (message.type !== 'reach') return answerInTime(dispatch(handlers, deliveries, message, body), log);
        if (current?.channel === channel) current.reach = message.reach;
        return undefined;
      },
      onClose(cause) {
        if (current?.channel === channel) current = undefined;
        // Only the code: a parser's message would quote what the Diplomat sent.
        const code = cause instanceof NuncioError ? cause.code : 'malformed';
        if (cause) log.warn({ code }, 'hung up on the Diplomat, which broke the rules of the link');
      },
    });
    current = { channel, configured: configure(channel) };
    events.emit('change');
  }

  async function ready(): Promise<void> {
    const signal = AbortSignal.timeout(LINK_LIMITS.startMs);
    for (;;) {
      if (closed || signal.aborted) throw new NuncioError('unavailable', 'The Diplomat is not running.');
      const outcome = current ? await current.configured : refusal('unavailable');
      if (outcome === undefined || Buffer.isBuffer(outcome)) return;
      if (outcome.code !== 'unavailable') throw new NuncioError(outcome.code, outcome.message);
      // No Diplomat yet, or it died while starting: its supervisor brings another.
      if (!closed) await once(events, 'change', { signal }).catch(() => undefined);
    }
  }

  async function query(message: CoreMessage): Promise<unknown> {
    const answer = await current?.channel.call(message, undefined, LINK_LIMITS.startMs);
    return Buffer.isBuffer(answer) ? JSON.parse(answer.toString()) : undefined;
  }

  await mkdir(dirname(socketPath), { recursive: true, mode: 0o700 });
  await chmod(dirname(socketPath), 0o700);
  await rm(socketPath, { force: true });
  const server = createServer(accept).listen(socketAddress(socketPath));
  await once(server, 'listening');
  await chmod(socketPath, 0o600);

  return {
    ready,
    reconfigure() {
      if (current) current.configured = configure(current.channel);
      return ready();
    },
    setBonded(transport, bonded) {
      current?.channel.notify({ type: 'bonded', transport, bonded });
    },
    async send({ transport, addresses }, payload) {
      if (payload.length > LIMITS.requestBytes) throw new NuncioError('frame-too-large');
      const message = { type: 'send', to: { transport, addresses } } as const;
      const answer = await current?.channel.call(message, payload, LINK_LIMITS.sendMs);
      if (Buffer.isBuffer(answer)) return answer;
      throw new NuncioError(answer?.code ?? 'unavailable', answer?.message);
    },
    route: async (to) => route.parse((await query({ type: 'route', to })) ?? 'offline'),
    relays: async () => relayReport.parse((await query({ type: 'relays' })) ?? { used: [], served: [] }),
    reach: () => current?.reach ?? null,
    async leave() {
      if (current?.reach && current.reach.upnp !== 'off')
        await current.channel.call({ type: 'leave' }, undefined, LINK_LIMITS.leaveMs);
    },
    async close() {
      closed = true;
      events.emit('change');
      current?.channel.close();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

async function dispatch(
  handlers: LinkHandlers,
  deliveries: DeliveryParts,
  message: Exclude<DiplomatMessage, { type: 'reach' }>,
  body: Buffer,
): Promise<Answer> {
  if (message.type === 'request') {
    const answer = await handlers.onRequest(message.origin, body);
    if (Buffer.isBuffer(answer) && answer.length > LIMITS.replyBytes)
      throw new NuncioError('frame-too-large');
    return answer;
  }
  if (message.type === 'fault') {
    await handlers.onFault(message.origin, message.code);
    return refusal(message.code);
  }
  if (message.type === 'delivery') return deliveries.start(message);
  if (message.type === 'delivery-part') return deliveries.add(message.id, body);
  if (message.type === 'ports') handlers.onPorts(message);
  else if (message.type === 'dropped') handlers.onDropped(message.counts);
  else if (message.type === 'relay') handlers.onRelay(message.transport, message.isReserved);
  else handlers.onAddresses(message.addresses, message.listening);
  return undefined;
}

/** A handler that fails or hangs has audited nothing, so the peer is sent nothing. */
async function answerInTime(answer: Promise<Answer>, log: Logger): Promise<Answer> {
  const { promise, resolve, reject } = Promise.withResolvers<Answer>();
  const timer = setTimeout(() => reject(new NuncioError('timeout')), LINK_LIMITS.answerMs).unref();
  answer.then(resolve, reject);
  try {
    return await promise;
  } catch (error) {
    log.error({ err: error }, 'a message from the Diplomat was dropped');
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}
