import { createRequire } from 'node:module';
import { serveJobs } from '../../queue/worker.ts';
import { createToolHandlers, type IsolatedVm } from './handlers.ts';

// The native add-on cannot be bundled. The Core mounts that one file and names it here.
await serveJobs('tools', () =>
  createToolHandlers((createRequire(import.meta.url)(process.argv[2]!) as { ivm: IsolatedVm }).ivm),
);
