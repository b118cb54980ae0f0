import { type Draft, type Extract, joined } from '../../policy/draft.ts';
import type { Reach } from './handler.ts';

/** The extract, and what the node's model makes of it, if there is one. The exit gate checks that. */
export async function summaryOf(question: string, uses: Extract[], reach: Reach): Promise<Draft> {
  return { type: 'summary', uses, ...(await reach.write(question, joined(uses))) };
}
