const POOL_BYTES = 4096;
let pool = Buffer.alloc(0);
let lastRising = 0n;

/** Hex, so that it is safe to type, and never reads as a command-line flag. With a letter, or it might be redacted as a PIN. */
export function newId(bytes: number): string {
  if (pool.length < bytes) pool = crypto.getRandomValues(Buffer.alloc(POOL_BYTES));
  const id = pool.toString('hex', 0, bytes);
  pool = pool.subarray(bytes);
  return /[a-f]/.test(id) ? id : newId(bytes);
}

/** Sixteen hex digits that rise with the clock, and so are no secret. Rows made together then share an index page. */
export function newRisingId(): string {
  const now = BigInt(Date.now()) << 20n;
  lastRising = now > lastRising ? now + BigInt(`0x${newId(2)}`) : lastRising + 1n;
  return lastRising.toString(16).padStart(16, '0');
}
