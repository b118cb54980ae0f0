import { randomBytes } from 'node:crypto';

/** Hex, so that it is safe to type, and never reads as a command-line flag. */
export function newId(bytes: number): string {
  return randomBytes(bytes).toString('hex');
}
