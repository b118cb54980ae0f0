import { INSIDE } from '../../protocol/home.ts';
import { releaseMemory } from '../../system/release-memory.ts';
import { IS_PARSER } from './parser-entry.ts';

/** By then the Core has taken its inventory of the index. */
const STARTED_MS = 10_000;

// A parser runs this same program, and needs neither the queue nor the index.
if (!IS_PARSER) {
  const { serveJobs } = await import('../../queue/worker.ts');
  const { createVaultHandlers } = await import('./handlers.ts');
  await serveJobs('vault', () => createVaultHandlers(INSIDE));
  setTimeout(releaseMemory, STARTED_MS).unref();
}
