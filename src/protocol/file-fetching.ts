import type { ErrorCode } from './errors.ts';

/** The rest of the file will never come, so the part that did is of no use. */
export const FILE_IS_GONE: ReadonlySet<ErrorCode> = new Set([
  'target-changed',
  'denied',
  'not-found',
  'expired',
  'wrong-hash',
]);
