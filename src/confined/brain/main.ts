import { serveJobs } from '../../queue/worker.ts';
import { createBrainHandlers } from './handlers.ts';

await serveJobs('brain', createBrainHandlers);
