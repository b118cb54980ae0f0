import { MINUTE } from '../protocol/time.ts';

export interface Bucket {
  spent: number;
  at: number;
}

/** Lets a minute's requests through at once, and refills evenly. Returns the new bucket, or nothing when it is empty. */
export function take(bucket: Bucket | undefined, perMinute: number, now: number): Bucket | undefined {
  const refilled = bucket ? (Math.max(0, now - bucket.at) * perMinute) / MINUTE : 0;
  const spent = Math.max(0, Math.min(bucket?.spent ?? 0, perMinute) - refilled) + 1;
  return spent <= perMinute ? { spent, at: now } : undefined;
}
