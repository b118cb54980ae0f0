import type { Connection, Stream, StreamMessageEvent, Libp2p } from '@libp2p/interface';
import { peerIdFromString } from '@libp2p/peer-id';
import { ERROR_MEANINGS, NuncioError } from '../../protocol/errors.ts';
import {
  decodeRefusal,
  FrameReader,
  KIND,
  nextTag,
  type Refusal,
  refusal,
  REFUSAL_BYTES,
  PROTOCOL,
} from '../../protocol/frames.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { FaultCode, Origin, Destination } from '../../protocol/link.ts';
import { sweepAfter } from '../../system/release-memory.ts';
import type { DiplomatLimits } from './limits.ts';
import { bestConnection, dial } from './routes.ts';
import { FrameWriter, faultOf, originOf, piecesOf } from './streams.ts';

interface OutboundContext {
  limits: DiplomatLimits;
  onFault(origin: Origin, code: FaultCode): void;
  /** The stream takes no more requests. */
  onRetired(): void;
}

interface Waiting {
  sentAt: number;
  settle(reply: Buffer | Refusal): void;
}

const REPLY_CAPS: Record<number, number> = {
  [KIND.envelope]: LIMITS.replyBytes,
  [KIND.refusal]: REFUSAL_BYTES,
};

/** This node's one stream to a peer. Replies come in any order, and are matched by tag. */
class OutboundStream {
  readonly #stream: Stream;
  readonly #connection: Connection;
  readonly #context: OutboundContext;
  readonly #writer: FrameWriter;
  readonly #reader = new FrameReader((kind) => REPLY_CAPS[kind]);
  readonly #waiting = new Map<number, Waiting>();
  #lastTag = 0;
  #retired = false;
  #activeAt = performance.now();
  #heardAt = performance.now();

  constructor(stream: Stream, connection: Connection, context: OutboundContext) {
    this.#stream = stream;
    this.#connection = connection;
    this.#context = context;
    this.#writer = new FrameWriter(stream);
    const ticker = setInterval(() => this.#checkDeadlines(), context.limits.tickMs);
    stream.addEventListener('message', (event) => this.#read(event));
    stream.addEventListener('end', () => {
      if (this.#reader.midFrame && stream.status === 'open' && connection.status === 'open') {
        this.#fault('frame-truncated');
      }
      this.#retire();
    });
    stream.addEventListener('close', () => {
      clearInterval(ticker);
      this.#retire();
    });
  }

  request(payload: Buffer): Promise<Buffer | Refusal> {
    if (this.#retired) return Promise.resolve(refusal('unreachable'));
    if (this.#waiting.size >= this.#context.limits.bondedRequestsInFlight)
      return Promise.resolve(refusal('busy'));
    const tag = (this.#lastTag = nextTag(this.#lastTag));
    return new Promise((settle) => {
      this.#waiting.set(tag, { sentAt: performance.now(), settle });
      this.#writer.write(tag, KIND.envelope, payload);
    });
  }

  #read(event: StreamMessageEvent): void {
    if (this.#retired) return;
    this.#heardAt = performance.now();
    try {
      for (const piece of piecesOf(event)) {
        for (const { tag, kind, payload } of this.#reader.read(piece)) {
          this.#settle(tag, kind === KIND.refusal ? decodeRefusal(payload) : payload);
          sweepAfter(payload.length);
        }
      }
    } catch (error) {
      this.#fault(faultOf(error));
    }
  }

  #settle(tag: number, reply: Buffer | Refusal): void {
    const waiting = this.#waiting.get(tag);
    if (!waiting) return;
    this.#waiting.delete(tag);
    this.#activeAt = performance.now();
    waiting.settle(reply);
  }

  #fault(code: FaultCode): void {
    if (this.#retired) return;
    this.#context.onFault(originOf(this.#connection), code);
    this.#retire(refusal(code, `The peer's reply was refused. ${ERROR_MEANINGS[code]}`));
    this.#stream.abort(new NuncioError(code));
  }

  #retire(reason: Refusal = refusal('unreachable', 'The peer hung up before it replied.')): void {
    if (this.#retired) return;
    this.#retired = true;
    this.#activeAt = performance.now();
    this.#context.onRetired();
    for (const tag of this.#waiting.keys()) this.#settle(tag, reason);
    this.#writer.end();
  }

  #checkDeadlines(): void {
    const { replyMs, askerIdleMs, closingMs } = this.#context.limits;
    const now = performance.now();
    for (const [tag, { sentAt }] of this.#waiting) {
      if (now - sentAt < replyMs) break;
      this.#settle(tag, refusal('timeout'));
      // Silence may mean a dead connection, which only a new stream would show, so take no more on this one.
      if (this.#heardAt < sentAt) this.#context.onRetired();
    }
    if (this.#waiting.size > 0) return;
    if (!this.#retired && now - this.#activeAt > askerIdleMs) this.#retire();
    else if (this.#retired && now - this.#activeAt > closingMs)
      this.#stream.abort(new NuncioError('timeout'));
  }
}

/** Sends the Core's requests, over one stream for each peer. */
export class Asker {
  readonly #node: Libp2p;
  readonly #context: Omit<OutboundContext, 'onRetired'>;
  readonly #streams = new Map<string, Promise<OutboundStream>>();

  constructor(node: Libp2p, context: Omit<OutboundContext, 'onRetired'>) {
    this.#node = node;
    this.#context = context;
  }

  async send(to: Destination, payload: Buffer): Promise<Buffer | Refusal> {
    try {
      const stream = await (this.#streams.get(to.transport) ?? this.#keepNewStream(to));
      return await stream.request(payload);
    } catch (error) {
      return refusal('unreachable', error instanceof NuncioError ? error.message : undefined);
    }
  }

  #keepNewStream(to: Destination): Promise<OutboundStream> {
    const forget = (): void => {
      if (this.#streams.get(to.transport) === opening) this.#streams.delete(to.transport);
    };
    const opening = this.#open(to, forget);
    this.#streams.set(to.transport, opening);
    opening.catch(forget);
    return opening;
  }

  async #open(to: Destination, onRetired: () => void): Promise<OutboundStream> {
    const peer = peerIdFromString(to.transport);
    // A connection that the peer made will do, and is the only way to reach one behind a router.
    const existing = bestConnection(this.#node, peer);
    const reused = existing && (await this.#openOn(existing, onRetired).catch(() => undefined));
    return (
      reused ?? this.#openOn(await dial(this.#node, peer, to.addresses, this.#context.limits), onRetired)
    );
  }

  async #openOn(connection: Connection, onRetired: () => void): Promise<OutboundStream> {
    const { limits } = this.#context;
    const signal = AbortSignal.timeout(limits.handshakeMs);
    try {
      const stream = await connection.newStream(PROTOCOL, { signal, runOnLimitedConnection: true });
      if (stream.status !== 'open' || stream.readableEnded) throw new NuncioError('unreachable');
      return new OutboundStream(stream, connection, { ...this.#context, onRetired });
    } catch (error) {
      // A peer that lost power or changed networks leaves a connection that looks open and is silent.
      if (signal.aborted) connection.abort(error as Error);
      throw error;
    }
  }
}
