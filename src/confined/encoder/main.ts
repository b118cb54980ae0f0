import { releaseMemory } from '../../system/release-memory.ts';
import { Encoder } from './encoder.ts';
import type { EncoderTask } from './process.ts';
import { loadTokenizer } from './tokenizer.ts';

const folder = process.argv[2]!;
const loaded = Promise.all([Encoder.load(folder), loadTokenizer(folder)]).finally(releaseMemory);

async function answer({ texts, question }: EncoderTask): Promise<void> {
  const [encoder, idsOf] = await loaded;
  const results = [];
  for (const text of texts)
    results.push(
      await (question === undefined ? encoder.embed(idsOf(text)) : encoder.score(idsOf(text, question))),
    );
  process.send?.(results);
}

// Its parent sends the next task only once this one is answered, and takes a crash for a failure of the model.
process.on('message', (task: EncoderTask) => void answer(task));
