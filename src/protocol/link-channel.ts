import type { Socket } from 'node:net';
import type { ZodType } from 'zod';
import { NuncioError } from './errors.ts';
import {
  decodeRefusal,
  encodeRefusal,
  type Frame,
  frameHeader,
  FrameReader,
  KIND,
  nextTag,
  type Refusal,
  refusal,
  REFUSAL_BYTES,
} from './frames.ts';
import { LIMITS } from './limits.ts';
import { LINK_LIMITS } from './link.ts';

/** How a call ends: with bytes, with a refusal, or with nothing. */
export type Answer = Buffer | Refusal | undefined;

/** The wire's two kinds answer a call. A message holds a u32 length, that much JSON, then opaque bytes. */
const LINK_KIND = { ...KIND, nothing: 2, message: 3 } as const;
const NO_ANSWER_WANTED = 0;
const EMPTY = Buffer.alloc(0);

interface ChannelOptions<Incoming> {
  schema: ZodType<Incoming>;
  messageBytes: number;
  onMessage(message: Incoming, body: Buffer): Promise<Answer>;
  /** `cause` is set when this end hung up because the other broke the link's rules. */
  onClose(cause: unknown): void;
}

/** One end of the link between the Core and the Diplomat: calls in both directions over a socket. */
export class LinkChannel<Incoming, Outgoing> {
  readonly #socket: Socket;
  readonly #options: ChannelOptions<Incoming>;
  readonly #calls = new Map<number, (answer: Answer) => void>();
  #lastTag = 0;
  #answering = 0;
  #cause: unknown;

  constructor(socket: Socket, options: ChannelOptions<Incoming>) {
    this.#socket = socket;
    this.#options = options;
    // In the order of LINK_KIND.
    const caps = [LIMITS.replyBytes, REFUSAL_BYTES, 0, options.messageBytes];
    const reader = new FrameReader((kind) => caps[kind]);
    socket.on('data', (chunk: Buffer) => {
      try {
        for (const frame of reader.read(chunk)) this.#receive(frame);
      } catch (error) {
        this.close(error);
      }
    });
    socket.on('error', () => socket.destroy());
    socket.on('close', () => {
      for (const settle of this.#calls.values()) settle(refusal('unavailable'));
      options.onClose(this.#cause);
    });
  }

  notify(message: Outgoing): void {
    this.#writeMessage(NO_ANSWER_WANTED, message, EMPTY);
  }

  /** Never rejects: a closed or full link, or a missed deadline, is an `unavailable` or `timeout` refusal. */
  call(message: Outgoing, body: Buffer = EMPTY, deadlineMs?: number): Promise<Answer> {
    if (this.#socket.destroyed || this.#calls.size >= LINK_LIMITS.callsInFlight) {
      return Promise.resolve(refusal('unavailable'));
    }
    const tag = (this.#lastTag = nextTag(this.#lastTag));
    return new Promise((resolve) => {
      const timer =
        deadlineMs === undefined ? undefined : setTimeout(() => settle(refusal('timeout')), deadlineMs);
      const settle = (answer: Answer): void => {
        clearTimeout(timer);
        this.#calls.delete(tag);
        resolve(answer);
      };
      this.#calls.set(tag, settle);
      this.#writeMessage(tag, message, body);
    });
  }

  close(cause?: unknown): void {
    this.#cause ??= cause;
    this.#socket.destroy();
  }

  #receive({ tag, kind, payload }: Frame): void {
    if (kind !== LINK_KIND.message) {
      const bytes = kind === LINK_KIND.envelope ? payload : undefined;
      this.#calls.get(tag)?.(kind === LINK_KIND.refusal ? decodeRefusal(payload) : bytes);
      return;
    }
    const bodyStart = 4 + payload.readUInt32BE(0);
    const message = this.#options.schema.parse(JSON.parse(payload.toString('utf8', 4, bodyStart)));
    const body = payload.subarray(bodyStart);
    if (body.length > LIMITS.requestBytes) throw new NuncioError('frame-too-large');
    // Twice the callers' limit, which leaves room for the messages that want no answer.
    if (this.#answering >= 2 * LINK_LIMITS.callsInFlight) throw new NuncioError('busy');
    this.#answering++;
    this.#options.onMessage(message, body).then(
      (answer) => this.#answer(tag, answer),
      (error: unknown) => this.close(error),
    );
  }

  #answer(tag: number, answer: Answer): void {
    this.#answering--;
    if (tag === NO_ANSWER_WANTED) return;
    if (answer === undefined) this.#write(tag, LINK_KIND.nothing, []);
    else if (Buffer.isBuffer(answer)) this.#write(tag, LINK_KIND.envelope, [answer]);
    else this.#write(tag, LINK_KIND.refusal, [encodeRefusal(answer)]);
  }

  #writeMessage(tag: number, message: Outgoing, body: Buffer): void {
    const head = Buffer.from(`size${JSON.stringify(message)}`);
    head.writeUInt32BE(head.length - 4);
    this.#write(tag, LINK_KIND.message, [head, body]);
  }

  /** Everything written in one turn of the event loop leaves in one system call. */
  #write(tag: number, kind: number, parts: Buffer[]): void {
    const socket = this.#socket;
    if (socket.writableLength > LINK_LIMITS.unsentBytes) this.close(new NuncioError('busy'));
    if (!socket.writable) return;
    if (!socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    socket.write(frameHeader(length, tag, kind));
    for (const part of parts) socket.write(part);
  }
}
