import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** More than passes while one chunk of a file lives. */
const SWEEP_BYTES = 6 * 1024 * 1024;

const LARGE_BYTES = 512 * 1024;
const ROOMY_MS = 2000;

const IDLE = { ms: 8000, mostBusy: 0.02, grownBytes: 8 * 1024 * 1024 };

let roomy: NodeJS.Timeout | undefined;
let collector: ((options: object) => void) | undefined;
let unswept = 0;

function collect(options: object): void {
  if (!collector) setFlagsFromString('--expose-gc');
  collector ??= runInNewContext('gc') as (options: object) => void;
  collector({ execution: 'sync', ...options });
}

/** After a burst of work, V8 keeps its grown heap for as long as the process stays idle. This pauses it briefly. */
export const releaseMemory = (): void => collect({ type: 'major', flavor: 'last-resort' });

/** Does that once the process has gone quiet, if its heap has grown since the last time. */
export function releaseMemoryWhenIdle(): NodeJS.Timeout {
  let [before, atRest] = [performance.eventLoopUtilization(), 0];
  return setInterval(() => {
    const isIdle = performance.eventLoopUtilization(before).utilization < IDLE.mostBusy;
    if (isIdle && getHeapStatistics().total_physical_size > atRest + IDLE.grownBytes) {
      releaseMemory();
      atRest = getHeapStatistics().total_physical_size;
    }
    before = performance.eventLoopUtilization();
  }, IDLE.ms).unref();
}

/**
 * For a file's bytes, which only pass through. V8 would collect the whole heap for every ten mebibytes of them, which
 * costs more than sending them. So while they flow the heap is given room, and their buffers are freed young.
 */
export function sweepAfter(bytes: number): void {
  if (bytes < LARGE_BYTES || (unswept += bytes) < SWEEP_BYTES) return;
  unswept = 0;
  if (!roomy) setFlagsFromString('--heap-growing-percent=300');
  clearTimeout(roomy);
  roomy = setTimeout(() => {
    roomy = undefined;
    setFlagsFromString('--heap-growing-percent=0');
  }, ROOMY_MS).unref();
  collect({ type: 'minor' });
}
