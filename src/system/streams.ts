import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

/** A stream's text, or nothing as soon as it runs over the cap. */
export async function readCapped(stream: AsyncIterable<Buffer>, bytes: number): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > bytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** Passes everything on, and closes both ends if either fails. `pipeline` alone throws if `to` has just closed. */
export function passOn(from: Readable, to: Writable): void {
  pipeline(from, to).catch(() => {
    from.destroy();
    to.destroy();
  });
}

/** Joins two connections, in both directions. */
export function splice(one: Readable & Writable, other: Readable & Writable): void {
  passOn(one, other);
  passOn(other, one);
}
