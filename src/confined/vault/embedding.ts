import { setImmediate } from 'node:timers/promises';
import { piecesOf } from '../../text/passage.ts';
import type { EncoderProcess } from '../encoder/process.ts';
import type { PassageIndex } from './passage-index.ts';
import { compact } from './vectors.ts';

export type Embedder = Pick<EncoderProcess, 'embed'>;

/** Each round is one write, and is all that a kill can lose. */
const PASSAGES_PER_ROUND = 16;
const JOB_MS = 2000;

/** Embeds waiting passages for a short while, those of the newest notes first. */
export async function embedSome(index: PassageIndex, encoder: Embedder): Promise<void> {
  for (const deadline = performance.now() + JOB_MS; performance.now() < deadline;) {
    const round = index.unembedded(PASSAGES_PER_ROUND).map((entry) => ({
      entry,
      texts: piecesOf(index.passage(entry)).map(({ text }) => text),
    }));
    if (round.length === 0) return;
    const vectors = new Map(
      round.flatMap(({ texts }) => texts.map((text) => [text, index.vectors.known(text)])),
    );
    const missing = [...vectors.keys()].filter((text) => !vectors.get(text));
    const embedded = await (missing.length > 0 ? encoder.embed(missing) : setImmediate([]));
    for (const [at, text] of missing.entries()) vectors.set(text, compact(embedded[at]!));
    index.write(() => {
      for (const { entry, texts } of round)
        index.embedded(
          entry,
          texts.map((text) => [text, vectors.get(text)!]),
        );
    });
  }
}
