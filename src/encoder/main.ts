import { releaseMemory } from '../system/release-memory.ts';
import { Encoder } from './encoder.ts';
import type { EncoderTask } from './process.ts';
import { loadTokenizer } from './tokenizer.ts';

const folder = process.argv[2]!;
const loaded = Promise.all([Encoder.load(folder), loadTokenizer(folder)]).finally(releaseMemory);

// Its parent sends the next task only once this one is answered.
process.on('message', async ({ texts, question }: EncoderTask) => {
  const [encoder, idsOf] = await loaded;
  const results = [];
  for (const text of texts)
    results.push(
      await (question === undefined ? encoder.embed(idsOf(text)) : encoder.score(idsOf(text, question))),
    );
  process.send?.(results);
});
