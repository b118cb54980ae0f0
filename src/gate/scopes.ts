import { isInForce, isRuleFor, type Asker } from '../policy/bond-engine.ts';
import { isOpen } from '../policy/labels.ts';
import { changedPlaces, oncePerPlace, type Policy } from '../policy/places.ts';
import { WHOLE_VAULT } from '../protocol/paths.ts';
import type { Operation } from '../protocol/terms.ts';
import type { Document } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import { decideNow } from './standing.ts';

/** Some of the documents, as the Vault's search takes them. */
export interface Scope {
  bitmap: string;
  has(id: number): boolean;
}

export interface ListedScope extends Scope {
  /** In order of path. Listed when first asked for, so to be had before any document changes. */
  readonly documents: readonly Document[];
}

const MOST_SCOPES_KEPT = 32;

/** A copy of `bits` without the ids, and then with the documents. */
function mended(bits: Buffer | undefined, ids: number[], documents: readonly { id: number }[]): Buffer {
  const highest = documents.reduce((most, { id }) => Math.max(most, id), 0);
  const next = Buffer.alloc(Math.max(bits?.length ?? 0, (highest >> 3) + 1));
  bits?.copy(next);
  for (const id of ids) next[id >> 3]! &= ~(1 << (id & 7));
  for (const { id } of documents) next[id >> 3]! |= 1 << (id & 7);
  return next.subarray(0, next.findLastIndex(Boolean) + 1 || 1);
}

const scopeFrom = (bits: Buffer): Scope => ({
  bitmap: bits.toString('base64'),
  has: (id) => Boolean((bits[id >> 3] ?? 0) & (1 << (id & 7))),
});

const idOf = ({ id }: { id: number }): number => id;

export const scopeOf = (documents: readonly { id: number }[]): Scope =>
  scopeFrom(mended(undefined, [], documents));

/** A scope, and what it was decided under. */
interface Kept {
  scope: ListedScope;
  bits: Buffer;
  policy: Policy;
  version: number;
}

/**
 * Deciding every document for every question would be slow, so a scope is kept. Only the documents that have changed
 * since, and those beneath a label or rule that has, are decided again.
 */
export class Scopes {
  readonly #store: Store;
  readonly #kept = new Map<string, Kept>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** The documents that are open to whoever may see them. Gone ones too. */
  open(): ListedScope {
    const policy = { labels: this.#store.labels.current(), rules: [] };
    const isOpenPlace = oncePerPlace(policy, (place) => isOpen(policy.labels, { ...place, isOpened: 1 }));
    return this.#current('open', policy, (document) => document.isOpened === 1 && isOpenPlace(document));
  }

  /** The indexed documents that the Bond Engine does not deny to one asker. */
  for(asker: Asker, operation: Operation): ListedScope {
    const [store, now] = [this.#store, Date.now()];
    const rules = store.rules.current().filter((rule) => isRuleFor(rule, asker) && isInForce(rule, now));
    const policy = { labels: store.labels.current(), rules };
    const whose = rules.some(({ subject }) => subject !== null) ? (asker.subject ?? asker.id) : '';
    const isVisible = oncePerPlace(
      policy,
      (place) => decideNow(store, asker, operation, place).verdict !== 'deny',
    );
    return this.#current(
      [asker.level, asker.ceiling, operation, whose].join(),
      policy,
      (document) => document.state === 'indexed' && isVisible(document),
    );
  }

  #current(key: string, policy: Policy, isIn: (document: Document) => boolean): ListedScope {
    const { documents } = this.#store;
    const kept = this.#kept.get(key);
    const changed = documents.journal().since(kept?.version);
    const places = kept ? changedPlaces(kept.policy, policy) : [];
    if (kept && changed?.length === 0 && places.length === 0) return Object.assign(kept, { policy }).scope;
    const from = kept && changed && !places.includes(WHOLE_VAULT) ? kept.bits : undefined;
    // A document that was only ever supposed has an id here, and no row.
    const ids = from ? changed!.concat(places.flatMap((place) => documents.within(place).map(idOf))) : [];
    const decided = from
      ? ids.map((id) => documents.get(id)).filter((each) => each !== undefined)
      : documents.all();
    const bits = mended(from, ids, decided.filter(isIn));
    if (!kept && this.#kept.size >= MOST_SCOPES_KEPT) this.#kept.clear();
    let listed: Document[] | undefined;
    const scope: ListedScope = {
      ...scopeFrom(bits),
      get documents() {
        return (listed ??= documents.all().filter(({ id }) => scope.has(id)));
      },
    };
    this.#kept.set(key, { scope, bits, policy, version: documents.journal().version });
    return scope;
  }
}
