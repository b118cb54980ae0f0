import type { JobHandlers } from '../../protocol/jobs.ts';
import { EncoderProcess } from '../encoder/process.ts';
import { pickByKeywords } from './pick.ts';
import { pickByMeaning } from './rerank.ts';
import { writeAnswer } from './write.ts';

export function createBrainHandlers(reranker = new EncoderProcess('rerank')): JobHandlers<'brain'> {
  return { write: writeAnswer, pick: pickByKeywords, rerank: (input) => pickByMeaning(input, reranker) };
}
