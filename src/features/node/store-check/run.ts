import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { bundlePath } from '../../../sandbox/programs.ts';

/** Resolves with the milliseconds that it took, and rejects with SQLite's `errcode`. */
async function run(paths: string[], signal: AbortSignal): Promise<number> {
  const words = [bundlePath('store-check'), ...paths];
  const { stdout } = await promisify(execFile)(process.execPath, words, { signal, env: {} });
  const { errcode, tookMs } = JSON.parse(stdout) as { errcode?: number; tookMs: number };
  if (errcode) throw Object.assign(new Error(`SQLite failed with code ${errcode}.`), { errcode });
  return tookMs;
}

export const checkStore = (store: string, signal: AbortSignal): Promise<number> => run([store], signal);

/** A whole and consistent copy, made while work goes on. */
export const copyStore = (store: string, copy: string, signal: AbortSignal): Promise<number> =>
  run([store, copy], signal);
