import type { Connection, Stream, StreamMessageEvent } from '@libp2p/interface';
import { ERROR_MEANINGS, NuncioError } from '../../protocol/errors.ts';
import {
  decodeRefusal,
  FrameReader,
  KIND,
  nextTag,
  type Refusal,
  refusal,
  REFUSAL_BYTES,
} from '../../protocol/frames.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { FaultCode, Origin } from '../../protocol/link.ts';
import { FrameWriter } from './frame-writer.ts';
import { faultOf, originOf, piecesOf } from './incoming.ts';
import type { DiplomatLimits } from './limits.ts';

export interface OutboundContext {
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
export class OutboundStream {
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
