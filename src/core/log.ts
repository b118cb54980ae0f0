import { appendFileSync, existsSync, renameSync, statSync } from 'node:fs';
import { pino, type Logger } from 'pino';

export const LOG_FILE_BYTES = 5 * 1024 * 1024;
export const LOG_FILES = 4;

function rotate(path: string): void {
  for (let age = LOG_FILES - 1; age > 0; age--) {
    const newer = age === 1 ? path : `${path}.${age - 1}`;
    if (existsSync(newer)) renameSync(newer, `${path}.${age}`);
  }
}

/** Each line is written at once, so that the last one before a crash is kept. */
export function openLog(path: string): Logger {
  function write(line: string): void {
    try {
      const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      if (size + Buffer.byteLength(line) > LOG_FILE_BYTES) rotate(path);
      appendFileSync(path, line, { mode: 0o600 });
    } catch {
      // A log that cannot be written must not stop the node.
    }
  }
  return pino({ base: null }, { write });
}

/** The process still ends. Returns the function that stops listening. */
export function logUncaughtErrors(log: Logger): () => void {
  const record = (error: unknown): void => log.fatal({ err: error }, 'an uncaught error ended the node');
  process.on('uncaughtExceptionMonitor', record);
  return () => void process.off('uncaughtExceptionMonitor', record);
}
