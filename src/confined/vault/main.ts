import { INSIDE } from '../../protocol/home.ts';
import { IS_PARSER } from './parser-entry.ts';

// A parser runs this same program, and needs neither the queue nor the index.
if (!IS_PARSER) {
  const { serveJobs } = await import('../../queue/worker.ts');
  const { createVaultHandlers } = await import('./handlers.ts');
  await serveJobs('vault', () => createVaultHandlers(INSIDE));
}
