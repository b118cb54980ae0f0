import { compose } from '../../policy/compose.ts';
import type { JobOutput } from '../../protocol/jobs.ts';
import type { Handler } from './handler.ts';

export const snippetHandler: Handler<'snippet.read', JobOutput<'vault', 'search'>> = {
  async retrieve({ question, path }, reach) {
    const found = await reach.search(question, path);
    return found.passages.length > 0 ? found : undefined;
  },

  async answer({ question }, found, reach) {
    const { passages } = found;
    const { picks } = await reach.choose(question, found);
    if (picks.length === 0 && passages[0]!.score === 0) return undefined;
    // Where no one sentence stands out, the search's own ranking decides.
    const [passage, centre] = picks[0] ?? [0, 0];
    const distance = (at: number): number => Math.abs(at - centre - 0.25);
    const outwards = [...(passages[passage]?.sentences.keys() ?? [0])].toSorted(
      (one, other) => distance(one) - distance(other),
    );
    const choice = { picks: outwards.map((at): [number, number] => [passage, at]), isWhole: true };
    return { type: 'snippet', uses: compose(passages, choice) };
  },
};
