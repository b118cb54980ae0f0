import type { Stream } from '@libp2p/interface';
import { frameHeader, HEADER_BYTES } from '../../protocol/frames.ts';

/** Below this, copying a payload costs less than encrypting and sending it on its own. */
export const COALESCE_BYTES = 16 * 1024;

/** Writes frames to a stream. The small frames of one turn of the event loop leave together. */
export class FrameWriter {
  readonly #stream: Stream;
  #batch: Buffer[] = [];
  #writtenBytes = 0;

  constructor(stream: Stream) {
    this.#stream = stream;
  }

  /** How much has left the stream's buffer so far. It stands still while the peer is not reading. */
  get sentBytes(): number {
    return this.#writtenBytes - this.#stream.writeBufferLength;
  }

  write(tag: number, kind: number, payload: Buffer): void {
    this.#writtenBytes += HEADER_BYTES + payload.length;
    if (this.#batch.length === 0) process.nextTick(() => this.#flush());
    this.#batch.push(frameHeader(payload.length, tag, kind));
    if (payload.length < COALESCE_BYTES) {
      this.#batch.push(payload);
      return;
    }
    this.#flush();
    this.#send(payload);
  }

  /** Closes this half of the stream once everything is sent. */
  end(): void {
    this.#flush();
    this.#stream.close().catch((error: Error) => this.#stream.abort(error));
  }

  #flush(): void {
    if (this.#batch.length === 0) return;
    const bytes = Buffer.concat(this.#batch);
    this.#batch = [];
    this.#send(bytes);
  }

  #send(bytes: Buffer): void {
    if (this.#stream.writeStatus !== 'writable') return;
    try {
      this.#stream.send(bytes);
    } catch (error) {
      this.#stream.abort(error as Error);
    }
  }
}
