import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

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
