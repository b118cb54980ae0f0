import type { Connection, Stream, StreamMessageEvent } from '@libp2p/interface';
import { NuncioError } from '../../protocol/errors.ts';
import { encodeRefusal, FrameReader, KIND, refusal } from '../../protocol/frames.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Answer } from '../../protocol/link-channel.ts';
import type { DiplomatMessage, FaultCode, Origin } from '../../protocol/link.ts';
import { sweepAfter } from '../../system/release-memory.ts';
import type { Admission } from './admission.ts';
import type { DiplomatLimits } from './limits.ts';
import { FrameWriter, faultOf, originOf, piecesOf } from './streams.ts';

export interface InboundContext {
  limits: DiplomatLimits;
  admission: Admission;
  askCore(message: DiplomatMessage, body?: Buffer): Promise<Answer>;
  /** The streams whose peers are behind with reading, which share one cap. */
  backedUp: Set<Stream>;
}

/** A stream that a peer opened: its requests go to the Core, and only the Core's answers go back. */
export class InboundStream {
  readonly #stream: Stream;
  readonly #connection: Connection;
  readonly #context: InboundContext;
  readonly #origin: Origin;
  readonly #writer: FrameWriter;
  readonly #reader = new FrameReader((kind) => {
    if (kind !== KIND.envelope) return undefined;
    return this.#isBonded() ? LIMITS.requestBytes : LIMITS.strangerRequestBytes;
  });
  #state: 'reading' | 'answering' | 'closing' = 'reading';
  #unanswered = 0;
  #turnedAway = 0;
  #sentBytes = 0;
  /** When the frame being read began, or else when the stream last made progress. */
  #readAt = performance.now();
  #sentAt = performance.now();

  constructor(stream: Stream, connection: Connection, context: InboundContext) {
    this.#stream = stream;
    this.#connection = connection;
    this.#context = context;
    this.#origin = originOf(connection);
    this.#writer = new FrameWriter(stream);
  }

  serve(): void {
    const stream = this.#stream;
    if (stream.status !== 'open') return;
    const ticker = setInterval(() => this.#checkDeadlines(), this.#context.limits.tickMs);
    stream.addEventListener('message', (event) => this.#read(event));
    stream.addEventListener('end', () => this.#stopReading());
    stream.addEventListener('idle', () => this.#caughtUp());
    stream.addEventListener('close', () => {
      clearInterval(ticker);
      this.#context.backedUp.delete(stream);
      this.#stopReading();
    });
    if (stream.readableEnded) this.#stopReading();
  }

  #isBonded(): boolean {
    return this.#context.admission.isBonded(this.#origin.transport);
  }

  #read(event: StreamMessageEvent): void {
    if (this.#state !== 'reading') return;
    if (!this.#reader.midFrame) this.#readAt = performance.now();
    try {
      for (const piece of piecesOf(event)) {
        for (const { tag, payload } of this.#reader.read(piece)) {
          if (this.#state !== 'reading') return;
          this.#readAt = performance.now();
          void this.#forward(tag, { type: 'request', origin: this.#origin }, payload);
        }
      }
    } catch (error) {
      this.#stopReading(faultOf(error));
    }
  }

  /** After a fault the next frame cannot be found, so the stream closes once all so far is answered. */
  #stopReading(fault?: FaultCode): void {
    if (this.#state !== 'reading') return;
    this.#state = 'answering';
    if (this.#reader.midFrame) {
      void this.#forward(this.#reader.tag, {
        type: 'fault',
        origin: this.#origin,
        code: fault ?? 'frame-truncated',
      });
    }
    this.#closeIfAnswered();
  }

  async #forward(tag: number, message: DiplomatMessage, body?: Buffer): Promise<void> {
    const release = this.#context.admission.admit(this.#origin);
    if (typeof release === 'string') {
      // A bonded peer hears nothing that the Core has not audited.
      if (!this.#isBonded()) this.#reply(tag, refusal(release));
      if (++this.#turnedAway < this.#context.limits.turnedAwayPerStream) return;
      this.#state = 'closing';
      this.#connection.abort(new NuncioError(release));
      return;
    }
    this.#unanswered++;
    const answer = await this.#context.askCore(message, body);
    const bytes = Buffer.isBuffer(answer) ? answer.length : 0;
    release(bytes);
    sweepAfter(bytes);
    this.#unanswered--;
    if (!this.#reader.midFrame) this.#readAt = performance.now();
    this.#reply(tag, answer);
    this.#closeIfAnswered();
  }

  #reply(tag: number, answer: Answer): void {
    const stream = this.#stream;
    if (answer === undefined || stream.writeStatus !== 'writable') return;
    if (Buffer.isBuffer(answer)) this.#writer.write(tag, KIND.envelope, answer);
    else this.#writer.write(tag, KIND.refusal, encodeRefusal(answer));
    const { limits, backedUp } = this.#context;
    if (stream.writeBufferLength <= limits.pauseBytes) return;
    if (stream.readStatus === 'readable') stream.pause();
    backedUp.add(stream);
    if ([...backedUp].reduce((sum, each) => sum + each.writeBufferLength, 0) <= limits.unsentBytes) return;
    const worst = [...backedUp].reduce((a, b) => (b.writeBufferLength > a.writeBufferLength ? b : a));
    worst.abort(new NuncioError('busy'));
  }

  #caughtUp(): void {
    if (!this.#context.backedUp.delete(this.#stream)) return;
    this.#readAt = performance.now();
    // Not from inside libp2p's send loop, which raised this event.
    queueMicrotask(() => {
      if (this.#stream.readStatus === 'paused') this.#stream.resume();
    });
  }

  #closeIfAnswered(): void {
    if (this.#state !== 'answering' || this.#unanswered > 0) return;
    this.#state = 'closing';
    this.#sentAt = performance.now();
    this.#writer.end();
  }

  #checkDeadlines(): void {
    const { stallMs, closingMs } = this.#context.limits;
    const now = performance.now();
    const hasUnsent = this.#stream.writeBufferLength > 0;
    if (this.#writer.sentBytes > this.#sentBytes || (!hasUnsent && this.#state !== 'closing'))
      this.#sentAt = now;
    this.#sentBytes = this.#writer.sentBytes;
    if (now - this.#sentAt > (hasUnsent ? stallMs : closingMs))
      this.#stream.abort(new NuncioError('timeout'));
    if (hasUnsent && !this.#reader.midFrame) this.#readAt = now;
    const waitingForPeer = this.#reader.midFrame
      ? this.#stream.readStatus !== 'paused'
      : this.#unanswered === 0;
    if (waitingForPeer && now - this.#readAt > stallMs) this.#stopReading();
  }
}
