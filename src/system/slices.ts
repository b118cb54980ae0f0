import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 15;

/** Takes the steps, and lets the event loop turn between slices of them. `around` may make each slice a transaction. */
export async function runInSlices(
  steps: Iterator<unknown>,
  around = (slice: () => boolean): boolean => slice(),
): Promise<void> {
  function slice(): boolean {
    for (const end = performance.now() + SLICE_MS; performance.now() < end;)
      if (steps.next().done) return false;
    return true;
  }
  while (around(slice)) await setImmediate();
}

export const inSlices = <Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> =>
  runInSlices(Iterator.from(items).map(work));
