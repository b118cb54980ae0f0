import * as z from 'zod';
import { type ErrorCode, errorCode, ERROR_MEANINGS, NuncioError } from './errors.ts';

export const PROTOCOL = '/nuncio/1';

/** u32 payload length, u32 tag, u8 kind; big-endian. A reply repeats its request's tag. */
export const HEADER_BYTES = 9;
export const KIND = { envelope: 0, refusal: 1 } as const;
export const REFUSAL_BYTES = 4096;
const REFUSAL_CHARACTERS = 500;

export interface Frame {
  tag: number;
  kind: number;
  payload: Buffer;
}

export type Refusal = { code: ErrorCode; message: string };

export function refusal(code: ErrorCode, message: string = ERROR_MEANINGS[code]): Refusal {
  return { code, message };
}

const refusalSchema = z.strictObject({ code: errorCode, message: z.string().max(REFUSAL_CHARACTERS) });

export function encodeRefusal({ code, message }: Refusal): Buffer {
  return Buffer.from(JSON.stringify({ code, message: message.slice(0, REFUSAL_CHARACTERS) }));
}

/** The message is someone else's text on its way to a terminal, so it loses its control characters. */
export function decodeRefusal(payload: Buffer): Refusal {
  try {
    const { code, message } = refusalSchema.parse(JSON.parse(payload.toString()));
    return { code, message: message.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, ' ') };
  } catch {
    throw new NuncioError('malformed');
  }
}

export function frameHeader(length: number, tag: number, kind: number): Buffer {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32BE(length, 0);
  header.writeUInt32BE(tag, 4);
  header.writeUInt8(kind, 8);
  return header;
}

/** The tag after this one. Zero is never used: it marks a refusal of a frame whose tag was unreadable. */
export function nextTag(tag: number): number {
  return (tag % 0xffff_ffff) + 1;
}

/** Cuts a byte stream into frames. It holds at most one frame, and copies only one that spans chunks. */
export class FrameReader {
  readonly #capOf: (kind: number) => number | undefined;
  readonly #header = Buffer.alloc(HEADER_BYTES);
  #headerBytes = 0;
  #payload: Buffer | undefined;
  #payloadBytes = 0;

  /** `capOf` gives the most that a frame of that kind may hold, or nothing if the kind is not allowed. */
  constructor(capOf: (kind: number) => number | undefined) {
    this.#capOf = capOf;
  }

  get midFrame(): boolean {
    return this.#headerBytes > 0;
  }

  /** The tag of the unfinished or refused frame, or 0 if it has not come. */
  get tag(): number {
    return this.#headerBytes >= 8 ? this.#header.readUInt32BE(4) : 0;
  }

  /** Throws `frame-too-large` or `malformed` on the header alone; the stream is then beyond use. */
  *read(chunk: Uint8Array): Generator<Frame> {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    let offset = 0;
    while (offset < bytes.length) {
      if (!this.#payload) {
        const copied = bytes.copy(this.#header, this.#headerBytes, offset);
        this.#headerBytes += copied;
        offset += copied;
        if (this.#headerBytes < HEADER_BYTES) return;
        const length = this.#checkedLength();
        if (offset + length <= bytes.length) {
          offset += length;
          yield this.#finish(bytes.subarray(offset - length, offset));
          continue;
        }
        this.#payload = Buffer.allocUnsafe(length);
      }
      const copied = bytes.copy(this.#payload, this.#payloadBytes, offset);
      this.#payloadBytes += copied;
      offset += copied;
      if (this.#payloadBytes === this.#payload.length) yield this.#finish(this.#payload);
    }
  }

  #checkedLength(): number {
    const length = this.#header.readUInt32BE(0);
    const cap = this.#capOf(this.#header.readUInt8(8));
    if (cap === undefined) throw new NuncioError('malformed');
    if (length > cap) throw new NuncioError('frame-too-large');
    return length;
  }

  #finish(payload: Buffer): Frame {
    const frame = { tag: this.tag, kind: this.#header.readUInt8(8), payload };
    this.#headerBytes = 0;
    this.#payloadBytes = 0;
    this.#payload = undefined;
    return frame;
  }
}
