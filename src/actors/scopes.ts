import { isInForce, isRuleFor, type Asker } from '../policy/bond-engine.ts';
import type { Operation } from '../protocol/terms.ts';
import type { IndexedDocument } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import { decideNow } from './standing.ts';

/** The indexed documents that the Bond Engine does not deny to one asker. */
export interface Scope {
  documents: readonly IndexedDocument[];
  /** As the Vault's search takes it. */
  bitmap: string;
}

const MOST_SCOPES_KEPT = 32;

export function scopeOf(documents: readonly IndexedDocument[]): Scope {
  const highest = documents.reduce((most, { id }) => Math.max(most, id), 0);
  const bits = Buffer.alloc((highest >> 3) + 1);
  for (const { id } of documents) bits[id >> 3]! |= 1 << (id & 7);
  return { documents, bitmap: bits.toString('base64') };
}

/** Deciding every document for every question would be slow, so a scope is kept until something it rests on changes. */
export class Scopes {
  readonly #store: Store;
  readonly #kept = new Map<string, Scope>();
  #basis: unknown[] = [];

  constructor(store: Store) {
    this.#store = store;
  }

  for(asker: Asker, operation: Operation): Scope {
    const { documents, labels, rules } = this.#store;
    const basis = [documents.indexed(), labels.current(), rules.current()];
    if (basis.some((part, index) => part !== this.#basis[index]) || this.#kept.size > MOST_SCOPES_KEPT)
      this.#kept.clear();
    this.#basis = basis;

    const now = Date.now();
    const applying = rules.current().filter((rule) => isRuleFor(rule, asker) && isInForce(rule, now));
    const key = [asker.level, asker.ceiling, operation, ...applying.map((rule) => rule.id)].join();
    const isVisible = (document: IndexedDocument): boolean =>
      decideNow(this.#store, asker, operation, document).verdict !== 'deny';
    const scope = this.#kept.get(key) ?? scopeOf(documents.indexed().filter(isVisible));
    this.#kept.set(key, scope);
    return scope;
  }
}
