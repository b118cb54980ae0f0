// One allowance of time for each turn of the event loop, which all work shares, so that many short jobs add up to no long one.
export const SLICE_MS = 15;

const waiting: (() => void)[] = [];
let sliceEnd: number | undefined;

function hasTime(): boolean {
  if (sliceEnd === undefined) {
    sliceEnd = performance.now() + SLICE_MS;
    // A single wait could end before the loop has looked for new input.
    setImmediate(() => setImmediate(() => void beginTurn()));
  }
  return performance.now() < sliceEnd;
}

async function beginTurn(): Promise<void> {
  sliceEnd = undefined;
  for (let isFirst = true; waiting.length > 0 && (hasTime() || isFirst); isFirst = false) {
    // The work runs during this wait, and holds its place until then.
    await Promise.resolve(waiting[0]!());
    waiting.shift();
  }
}

/** Starts the work at once, or in its order once the event loop has turned. */
export async function whenThereIsTime<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  if (!hasTime() || waiting.length > 0) await new Promise<void>((go) => waiting.push(go));
  return work();
}

/** Takes the steps, and lets the event loop turn between slices of them. `around` may make each slice a transaction. */
export async function runInSlices(
  steps: Iterator<unknown>,
  around = (slice: () => boolean): boolean => slice(),
): Promise<void> {
  function slice(): boolean {
    do if (steps.next().done) return false;
    while (hasTime());
    return true;
  }
  while (await whenThereIsTime(() => around(slice)));
}

export const inSlices = <Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> =>
  runInSlices(Iterator.from(items).map(work));
