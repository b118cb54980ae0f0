import { bond, TestNode } from '../test/support/node.js';
import { loadCorpus } from './corpus.js';

/** The only departures from a default node, besides listening on loopback alone. */
export const RAISED = { 'limits.requestsPerMinute': 10_000_000, 'limits.disclosurePercent': 100 };

async function startNode(cleanup, options) {
  return cleanup.adopt(await TestNode.create(options), (node) => node.remove()).up();
}

/** Alice shares the corpus with Bob. `inTurn(send)` makes a function that sends the next question at each call. */
export async function startFriends({ dataFolder, cleanup }) {
  const { name, files, questions } = loadCorpus(dataFolder);
  const alice = await startNode(cleanup, { files, labels: { '.': 'friends' }, settings: RAISED });
  const bob = await startNode(cleanup, { name: 'bob' });
  await bond(alice, bob);
  const bytes = Buffer.byteLength(Object.values(files).join(''));
  return {
    alice,
    bob,
    vault: `${name}, ${Object.keys(files).length} documents, ${Math.round(bytes / 1000)} kB`,
    inTurn(send) {
      let asked = 0;
      return () => send(questions[asked++ % questions.length]);
    },
  };
}
