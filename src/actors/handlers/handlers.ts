import type { RequestIntent } from '../../protocol/wire.ts';
import { fileHandler } from './file.ts';
import type { Handler } from './handler.ts';
import { listingHandler } from './listing.ts';
import { snippetHandler } from './snippet.ts';
import { summaryHandler } from './summary.ts';
import { taskHandler } from './task.ts';

export const HANDLERS: { [Of in RequestIntent]: Handler<Of> } = {
  'metadata.read': listingHandler,
  'summary.read': summaryHandler,
  'snippet.read': snippetHandler,
  'file.read': fileHandler,
  'task.submit': taskHandler,
};
