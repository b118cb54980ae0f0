import { type Draft, type Extract, joined } from '../../policy/draft.ts';
import type { Reach } from './handler.ts';

/** The extract, with what the node's model makes of it, if there is one. The model gets nothing but the extract. */
export async function summaryOf(question: string, uses: Extract[], reach: Reach): Promise<Draft> {
  const written = await reach.write(question, [joined(uses)]);
  if (!written || 'fallback' in written) return { type: 'summary', uses, fallback: written?.fallback };
  return { type: 'summary', uses, fallback: 'uncited' };
}
