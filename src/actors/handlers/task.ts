import type { ToolJob } from '../tool-job.ts';
import type { Handler } from './handler.ts';

export const taskHandler: Handler<'task.submit', ToolJob> = {
  retrieve: ({ tool, input }, reach) => reach.prepareTool(tool, input),
  answer: (_body, job, reach) => reach.runTool(job),
};
