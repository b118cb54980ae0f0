import type { JobHandlers } from '../protocol/jobs.ts';
import { pickByKeywords } from './pick.ts';
import { writeAnswer } from './write.ts';

export function createBrainHandlers(): JobHandlers<'brain'> {
  return { write: writeAnswer, pick: pickByKeywords };
}
