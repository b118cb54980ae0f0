import { readablePlace } from '../policy/bond-engine.ts';
import { NuncioError } from '../protocol/errors.ts';
import { ASSERTION_PREFIX, type Assertion } from '../store/rules.ts';
import type { Store } from '../store/store.ts';
import { principalOf } from './principal.ts';
import { nameOf, standingOf } from './standing.ts';

/** Where the assertion would be untrue, were it not for its own deny. */
export function breachOf(store: Store, { peer, path }: Omit<Assertion, 'id'>): string | undefined {
  const rules = store.rules.current().filter((rule) => !rule.id.startsWith(ASSERTION_PREFIX));
  return readablePlace(standingOf(store, principalOf(peer)), path, store.labels.current(), rules, Date.now());
}

/** Makes the change, unless it breaks an assertion that held before. */
export function keepingAssertions<Result>(store: Store, change: () => Result): Result {
  return store.database.transaction(() => {
    const holding = store.rules.assertions().filter((assertion) => !breachOf(store, assertion));
    const result = change();
    for (const assertion of holding) {
      const place = breachOf(store, assertion);
      if (!place) continue;
      const name = nameOf(store, assertion.peer);
      throw new NuncioError(
        'assertion-broken',
        `That would let ${name} read ${place}, and you asserted that ${name} never reads ${assertion.path}. Nothing was changed.`,
        `Deny it first, with "nuncio rules add deny read PATH --peer PEER", or run "nuncio assertions remove ${assertion.id}".`,
      );
    }
    return result;
  });
}
