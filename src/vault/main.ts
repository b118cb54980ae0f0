import { INSIDE } from '../protocol/home.ts';
import { serveJobs } from '../queue/worker.ts';
import { createVaultHandlers } from './handlers.ts';

await serveJobs('vault', () => createVaultHandlers({ vault: INSIDE.vault, index: INSIDE.index }));
