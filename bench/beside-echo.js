import { startEcho } from './echo.js';
import { startFriends } from './friends.js';
import { compare, interleave } from './measure.js';

/** Finding nothing skips the Brain and the exit gate, so a run of mostly that measures another path. */
const LEAST_SHARE_ANSWERED = 0.9;

/** Puts the same questions to a friend's node and to the A2A echo. `shown` is what `compare` takes. */
export async function askBesideEcho(context, inFlight, shown) {
  const { alice, bob, vault, inTurn } = await startFriends(context);
  const echo = await startEcho(context.cleanup);

  const outcomes = { answered: 0, 'not-found': 0 };
  async function ask(question) {
    const { outcome } = await bob.ask(alice, question);
    if (!Object.hasOwn(outcomes, outcome)) throw new Error(`a question ended as ${outcome}`);
    outcomes[outcome] += 1;
  }

  const subjects = {
    Nuncio: inTurn(ask),
    'A2A echo, fetch': inTurn(echo.byFetch),
    'A2A echo, node:http': inTurn(echo.byHttp),
  };
  const rounds = await interleave(subjects, inFlight);
  const asked = outcomes.answered + outcomes['not-found'];
  const tally = `${outcomes.answered} of ${asked} questions answered`;
  if (outcomes.answered < LEAST_SHARE_ANSWERED * asked) throw new Error(`only ${tally}`);
  return { input: `${inFlight} in flight; ${vault}; ${tally}`, rows: compare(rounds, shown) };
}
