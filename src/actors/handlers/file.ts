import type { FileDraft } from '../../policy/draft.ts';
import type { Handler } from './handler.ts';

export const fileHandler: Handler<'file.read', FileDraft> = {
  retrieve: ({ path }, reach) => reach.file(path),
  answer: (_body, draft) => draft,
};
