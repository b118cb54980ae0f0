import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { constants, setPriority } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { NuncioError } from '../../../protocol/errors.ts';
import { MEBIBYTE, type SCAN_LIMITS } from '../limits.ts';
import { memoryOf } from '../parser.ts';
import { unreadable } from '../read-file.ts';

export type Limits = Pick<typeof SCAN_LIMITS, 'processorSeconds' | 'seconds' | 'memoryBytes'>;

const CHECKS_PER_SECOND = 10;
const TICKS_PER_SECOND = 100;

async function processorSecondsOf(pid: number | undefined): Promise<number> {
  const fields = (await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '')).split(') ').at(-1)!.split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

/** Runs a program on one core at the lowest priority, and returns what it prints. */
export async function runGently(
  program: string,
  words: string[],
  input: Uint8Array,
  limits: Limits,
): Promise<Buffer> {
  // Its complaints may quote the document.
  const child = spawn(program, words, { env: { OMP_THREAD_LIMIT: '1' }, stdio: ['pipe', 'pipe', 'ignore'] });
  await once(child, 'spawn').catch(() => Promise.reject(new NuncioError('unavailable')));
  setPriority(child.pid!, constants.priority.PRIORITY_LOW);
  child.stdin.on('error', () => {}).end(input);
  let overrun: string | undefined;
  // Counted in checks, so that a machine's sleep is not held against a page.
  let checks = 0;
  const check = async (): Promise<void> => {
    if (++checks > limits.seconds * CHECKS_PER_SECOND) overrun = `${limits.seconds} seconds`;
    if ((await processorSecondsOf(child.pid)) > limits.processorSeconds)
      overrun = `${limits.processorSeconds} seconds of the processor`;
    if ((await memoryOf(child)) > limits.memoryBytes)
      overrun = `${limits.memoryBytes / MEBIBYTE} MiB of memory`;
    if (overrun) child.kill('SIGKILL');
  };
  const watch = setInterval(() => void check(), 1000 / CHECKS_PER_SECOND);
  const [output] = await Promise.all([buffer(child.stdout), once(child, 'close')]).finally(() =>
    clearInterval(watch),
  );
  if (child.exitCode === 0) return output;
  // The machine is shutting down, or somebody wants the processor back. That is no fault of the page.
  if (child.signalCode === 'SIGTERM') throw new NuncioError('timeout');
  throw unreadable(overrun ? `It took more than ${overrun}.` : 'The picture is damaged.');
}
