export interface Bucket {
  spent: number;
  at: number;
}

/** Lets `size` through at once, and refills evenly over `periodMs`. Returns the new bucket, or nothing when it is empty. */
export function take(
  bucket: Bucket | undefined,
  size: number,
  periodMs: number,
  now: number,
): Bucket | undefined {
  // If the clock was set back, an empty bucket must not wait for it to catch up.
  const refilled = bucket ? (Math.abs(now - bucket.at) * size) / periodMs : 0;
  const spent = Math.max(0, Math.min(bucket?.spent ?? 0, size) - refilled) + 1;
  return spent <= size ? { spent, at: now } : undefined;
}
