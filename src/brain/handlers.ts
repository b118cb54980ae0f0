import type { JobHandlers } from '../protocol/jobs.ts';
import { pickSentences } from './pick.ts';

export function createBrainHandlers(): JobHandlers<'brain'> {
  return { pick: (input) => ({ picks: pickSentences(input) }) };
}
