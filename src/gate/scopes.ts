import { isInForce, isRuleFor, type Asker } from '../policy/bond-engine.ts';
import { isOpen } from '../policy/labels.ts';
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

export function isIn({ bitmap }: Scope): (id: number) => boolean {
  const bits = Buffer.from(bitmap, 'base64');
  return (id) => Boolean((bits[id >> 3] ?? 0) & (1 << (id & 7)));
}

/** A scope, and the indexed documents from which it was chosen. */
interface Kept {
  scope: Scope;
  from: readonly IndexedDocument[];
}

/** The earlier verdict on a document, if it has the same path and label as it had then. */
function verdictsIn({ scope, from }: Kept): (document: IndexedDocument) => boolean | undefined {
  const earlier: IndexedDocument[] = [];
  for (const document of from) earlier[document.id] = document;
  const wasVisible = isIn(scope);
  return ({ id, path, declared }) => {
    if (earlier[id]?.path !== path || earlier[id].declared !== declared) return undefined;
    return wasVisible(id);
  };
}

/**
 * Deciding every document for every question would be slow, so a scope is kept until a label or a rule changes.
 * After indexing, only the documents that changed are decided again.
 */
export class Scopes {
  readonly #store: Store;
  readonly #kept = new Map<string, Kept>();
  #basis: unknown[] = [];
  #indexed: readonly IndexedDocument[] = [];
  #open: { basis: unknown[]; scope: Scope } | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** The documents that are open to whoever may see them. */
  open(): Scope {
    const [labels, opened] = [this.#store.labels.current(), this.#store.documents.opened()];
    if (this.#open?.basis[0] !== labels || this.#open.basis[1] !== opened)
      this.#open = { basis: [labels, opened], scope: scopeOf(opened.filter((each) => isOpen(labels, each))) };
    return this.#open.scope;
  }

  for(asker: Asker, operation: Operation): Scope {
    const { documents, labels, rules } = this.#store;
    const basis = [labels.current(), rules.current()];
    if (basis.some((part, index) => part !== this.#basis[index]) || this.#kept.size > MOST_SCOPES_KEPT)
      this.#kept.clear();
    this.#basis = basis;
    const indexed = documents.indexed();
    // A scope that has not been asked for since the last change would hold on to an old list.
    if (indexed !== this.#indexed)
      for (const [key, { from }] of this.#kept) if (from !== this.#indexed) this.#kept.delete(key);
    this.#indexed = indexed;

    const now = Date.now();
    const applying = rules.current().filter((rule) => isRuleFor(rule, asker) && isInForce(rule, now));
    const key = [asker.level, asker.ceiling, operation, ...applying.map((rule) => rule.id)].join();
    const kept = this.#kept.get(key);
    if (kept?.from === indexed) return kept.scope;
    const earlierVerdict = kept && verdictsIn(kept);
    const isVisible = (document: IndexedDocument): boolean =>
      earlierVerdict?.(document) ?? decideNow(this.#store, asker, operation, document).verdict !== 'deny';
    const scope = scopeOf(indexed.filter(isVisible));
    this.#kept.set(key, { scope, from: indexed });
    return scope;
  }
}
