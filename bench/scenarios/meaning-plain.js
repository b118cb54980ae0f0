import { join } from 'node:path';
import { Encoder } from '../../src/confined/encoder/encoder.ts';
import { loadTokenizer } from '../../src/confined/encoder/tokenizer.ts';

const WINDOW = /[^]{1,400}/g;
const RERANKED = 20;
const LEAST_SCORE = -2;

/** The usual pipeline, as a peer: windows of text, the same two models unquantized, and the nearest reranked. */
export async function loadPlainPipeline(models) {
  const [embedder, reranker] = await Promise.all(
    ['embed', 'rerank'].map((role) => Encoder.load(join(models, role), false)),
  );
  const idsOf = await loadTokenizer(join(models, 'embed'));
  const windows = [];
  return {
    async index(files) {
      for (const [path, content] of Object.entries(files))
        for (const text of content.match(WINDOW) ?? [])
          windows.push({ path, text, vector: await embedder.embed(idsOf(text)) });
      return { pieces: windows.length };
    },
    async ask(question) {
      const asked = await embedder.embed(idsOf(question));
      const nearest = windows
        .map((window) => ({
          ...window,
          score: window.vector.reduce((sum, value, at) => sum + value * asked[at], 0),
        }))
        .toSorted((one, other) => other.score - one.score)
        .slice(0, RERANKED);
      for (const window of nearest) window.score = await reranker.score(idsOf(window.text, question));
      const [{ path, text, score }] = nearest.toSorted((one, other) => other.score - one.score);
      return score < LEAST_SCORE
        ? { outcome: 'not-found', sources: [] }
        : { answer: text, sources: [{ path }] };
    },
  };
}
