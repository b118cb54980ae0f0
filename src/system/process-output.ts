import type { Readable } from 'node:stream';
import type { Logger } from 'pino';
import { MINUTE } from '../protocol/time.ts';

const LINE_CHARACTERS = 1000;
const LINES_PER_MINUTE = 120;

/** Cuts long lines as they arrive, so that one without an end takes no memory. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  let unfinished = '';
  const emit = (line: string): void => {
    const printable = line
      .slice(0, LINE_CHARACTERS)
      .replaceAll(/\p{Cc}/gu, ' ')
      .trim();
    if (printable) onLine(printable);
  };
  stream.setEncoding('utf8');
  stream.on('data', (chunk: string) => {
    const lines = (unfinished + chunk).split('\n');
    unfinished = (lines.pop() ?? '').slice(0, LINE_CHARACTERS);
    lines.forEach(emit);
  });
  stream.on('end', () => emit(unfinished));
}

/** Logs a child's lines as quoted values, at a rate that cannot fill the disk. */
export function outputLogger(log: Logger): (line: string) => void {
  let windowStart = -Infinity;
  let lines = 0;
  return (line) => {
    if (performance.now() - windowStart >= MINUTE) [windowStart, lines] = [performance.now(), 0];
    lines += 1;
    if (lines <= LINES_PER_MINUTE) log.info({ output: line }, 'process output');
    else if (lines === LINES_PER_MINUTE + 1) log.warn('process output dropped for the rest of this minute');
  };
}
