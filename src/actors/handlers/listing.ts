import { LIMITS } from '../../protocol/limits.ts';
import type { Handler, Reach } from './handler.ts';

export const listingHandler: Handler<'metadata.read', ReturnType<Reach['documents']>> = {
  retrieve: ({ offset = 0 }, reach) => reach.documents(offset, LIMITS.documentsPerPage),
  answer: ({ offset = 0 }, { uses, hasMore }) => ({
    type: 'listing',
    uses,
    next: hasMore ? offset + LIMITS.documentsPerPage : undefined,
  }),
};
