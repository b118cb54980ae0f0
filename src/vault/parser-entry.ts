import { isMainThread, workerData } from 'node:worker_threads';

/** Once bundled, this is the Vault's whole program: the only file that its sandbox holds. */
export const PARSER_PROGRAM = new URL(import.meta.url);
export const PARSER_MARK = 'nuncio-parser';

if (!isMainThread && workerData === PARSER_MARK)
  void import('./parser-thread.ts').then(({ serve }) => serve());
