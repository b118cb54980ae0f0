import { bond, TestNode } from '../test/support/node.js';
import { loadCorpus } from './corpus.js';
import { startEcho } from './echo.js';
import { compare, interleave } from './measure.js';

/** The only departures from a default node, besides listening on loopback alone. */
export const RAISED = { 'limits.requestsPerMinute': 10_000_000, 'limits.disclosurePercent': 100 };

/** Finding nothing skips the Brain and the exit gate, so a run of mostly that measures another path. */
const LEAST_SHARE_ANSWERED = 0.9;

async function startNode(cleanup, options) {
  return cleanup.adopt(await TestNode.create(options), (node) => node.remove()).up();
}

function inTurn(questions, send) {
  let asked = 0;
  return () => send(questions[asked++ % questions.length]);
}

/** Puts the same questions to a friend's node and to the A2A echo. `shown` is what `compare` takes. */
export async function askBesideEcho({ dataFolder, cleanup }, inFlight, shown) {
  const { name, files, questions } = loadCorpus(dataFolder);
  const alice = await startNode(cleanup, { files, labels: { '.': 'friends' }, settings: RAISED });
  const bob = await startNode(cleanup, { name: 'bob' });
  await bond(alice, bob);
  const echo = await startEcho(cleanup);

  const outcomes = { answered: 0, 'not-found': 0 };
  async function ask(question) {
    const { outcome } = await bob.ask(alice, question);
    if (!Object.hasOwn(outcomes, outcome)) throw new Error(`a question ended as ${outcome}`);
    outcomes[outcome] += 1;
  }

  const subjects = {
    Nuncio: inTurn(questions, ask),
    'A2A echo, fetch': inTurn(questions, echo.byFetch),
    'A2A echo, node:http': inTurn(questions, echo.byHttp),
  };
  const rounds = await interleave(subjects, inFlight);
  const asked = outcomes.answered + outcomes['not-found'];
  const tally = `${outcomes.answered} of ${asked} questions answered`;
  if (outcomes.answered < LEAST_SHARE_ANSWERED * asked) throw new Error(`only ${tally}`);
  const bytes = Buffer.byteLength(Object.values(files).join(''));
  const vault = `${name}, ${Object.keys(files).length} documents, ${Math.round(bytes / 1000)} kB`;
  return { input: `${inFlight} in flight; ${vault}; ${tally}`, rows: compare(rounds, shown) };
}
