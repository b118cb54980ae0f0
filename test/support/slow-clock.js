import { vi } from 'vitest';

/** Makes every step seem to take a whole slice of time, until it is disposed of. */
export function slowClock() {
  const now = performance.now.bind(performance);
  let lag = 0;
  return vi.spyOn(performance, 'now').mockImplementation(() => now() + (lag += 20));
}
