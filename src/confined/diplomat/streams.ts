import type { Stream, Connection, StreamMessageEvent } from '@libp2p/interface';
import type { Multiaddr } from '@multiformats/multiaddr';
import { NuncioError } from '../../protocol/errors.ts';
import { frameHeader, HEADER_BYTES } from '../../protocol/frames.ts';
import type { FaultCode, Origin } from '../../protocol/link.ts';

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

/** A message's bytes as the pieces that they arrived in, without joining them. */
export function piecesOf({ data }: StreamMessageEvent): Iterable<Uint8Array> {
  return data instanceof Uint8Array ? [data] : data;
}

export function faultOf(error: unknown): FaultCode {
  return error instanceof NuncioError && error.code === 'frame-too-large' ? error.code : 'malformed';
}

/** A relayed peer's host is unknown. All behind one relay count as one host, apart from the relay's own. */
export function withoutRelayHost(address: Multiaddr): string {
  return address.toString().replace(/^.*(?=\/p2p\/\w+\/p2p-circuit)/, '');
}

export function originOf({ remotePeer, remoteAddr }: Connection): Origin {
  return {
    transport: remotePeer.toString(),
    address: withoutRelayHost(remoteAddr).replace(/\/p2p\/\w+$/, ''),
  };
}
