import { isMainThread } from 'node:worker_threads';
import { INSIDE } from '../protocol/home.ts';
import './parser-entry.ts';

// A parser's thread runs this same program, and needs neither the queue nor the index.
if (isMainThread) {
  const { serveJobs } = await import('../queue/worker.ts');
  const { createVaultHandlers } = await import('./handlers.ts');
  await serveJobs('vault', () => createVaultHandlers({ vault: INSIDE.vault, index: INSIDE.index }));
}
