import { hash } from 'node:crypto';
import { type Asker, type Decision, strictestOf } from '../policy/bond-engine.ts';
import { chargesFor, type Charge } from '../policy/budget.ts';
import { render, type Draft, type Use } from '../policy/draft.ts';
import { isOpen } from '../policy/labels.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Operation } from '../protocol/terms.ts';
import type { Content } from '../protocol/wire.ts';
import type { Card } from '../store/cards.ts';
import type { Document, IndexedDocument } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import type { Parts } from './parts.ts';
import { isLocal, type Principal } from './principal.ts';
import { allowanceOf, decideNow, decideTask, mayBeToldUnasked, standingOf, viewFor } from './standing.ts';

export type ExitNeeds = Pick<Parts, 'store' | 'documents' | 'names'>;

export interface Overdraft {
  document: Document;
  /** With this reply. */
  told: number;
  allowance: number;
}

/** A draft as it would leave now, and what stands in its way. */
export interface Review {
  decision: Decision;
  content: Content;
  documents: Document[];
  charges: Charge[];
  overdrafts: Overdraft[];
  /** Of the exact reply and the versions that it came from. */
  fingerprint(): string;
}

/** The document, if it is still in the version that was read, by the store and by the disk, and still open if it was. */
export function currentDocument(
  { store, documents }: Pick<Parts, 'store' | 'documents'>,
  use: Use,
): Document | undefined {
  const document = store.documents.get(use.document);
  if (!document || document.state === 'gone') return undefined;
  if (use.cleared && !isOpen(store.labels.current(), document)) return undefined;
  const isSame = use.isRaw
    ? document.stamp === use.version
    : document.state === 'indexed' && document.hash === use.version;
  return isSame && documents.isUnchangedOnDisk(document) ? document : undefined;
}

export function overdraftsOf(
  store: Store,
  asker: Asker,
  documents: Document[],
  charges: Charge[],
): Overdraft[] {
  return documents.flatMap((document) => {
    const own = charges.filter((charge) => charge.document === document.id);
    const allowance = own.length === 0 ? null : allowanceOf(store, asker, document);
    if (allowance === null) return [];
    const told = own.reduce(
      (sum, charge) => sum + charge.characters,
      store.ledger.told(asker.id, document.id, own[0]!.version),
    );
    return told > allowance ? [{ document, told, allowance }] : [];
  });
}

/** The strictest decision on the documents that a reply draws on, and then the budget's. */
export function decideOnLeaving(
  store: Store,
  asker: Asker,
  operation: Operation,
  documents: Omit<IndexedDocument, 'id'>[],
  overdrafts: Overdraft[],
): Decision {
  const decisions = (documents.length > 0 ? documents : [undefined]).map((document) =>
    decideNow(store, asker, operation, document),
  );
  const verdict = strictestOf(decisions.map((each) => each.verdict));
  if (verdict === 'allow' && overdrafts.length > 0)
    return { verdict: 'approval-required', rules: ['limit:budget'] };
  return {
    verdict,
    rules: [...new Set(decisions.flatMap((each) => (each.verdict === verdict ? each.rules : [])))],
  };
}

/** Nothing, where a document that the draft draws on has changed or is no longer the asker's to see. */
export function review(
  core: ExitNeeds,
  who: Principal,
  operation: Operation,
  draft: Draft,
): Review | undefined {
  const { store, names } = core;
  const asker = standingOf(store, who);
  const current = new Map<number, Document>();
  for (const use of draft.uses) {
    const known = current.get(use.document);
    const document = known?.hash === use.version ? known : currentDocument(core, use);
    if (!document) return undefined;
    current.set(use.document, document);
  }
  const drawnOn = [...current.values()];
  // A tool may have changed since it ran, or have been given a document that would now need a card.
  if (draft.type === 'task' && store.tools.enabled(draft.tool)?.hash !== draft.toolHash) return undefined;
  if (draft.type === 'task' && !drawnOn.every((each) => mayBeToldUnasked(store, asker, each)))
    return undefined;

  const rendered = render(draft, (id) => names.of(asker, current.get(id)!), viewFor(store, asker));
  const documents = [...new Set(rendered.uses.map((use) => current.get(use.document)!))];
  const charges = isLocal(who)
    ? []
    : chargesFor(rendered).filter((charge) => !store.ledger.hasTold(who.id, charge.sentence));
  const overdrafts = overdraftsOf(store, asker, documents, charges);
  const decision =
    draft.type === 'task'
      ? decideTask(store, asker, draft.tool)
      : decideOnLeaving(store, asker, operation, drawnOn, overdrafts);
  if (decision.verdict !== 'allow' && decision.verdict !== 'approval-required') return undefined;
  const { content } = rendered;
  const fingerprint = (): string =>
    'fingerprint' in draft
      ? draft.fingerprint
      : hash('sha256', JSON.stringify([content, draft.uses.map((use) => use.version)]));
  return { decision, content, documents, charges, overdrafts, fingerprint };
}

/**
 * The one way for a document's text or name to leave: decided again, redacted and capped. Call it in the gate's
 * commit, and charge there. `release` is the card on which the owner released this exact reply.
 */
export function passExitGate(
  core: ExitNeeds,
  who: Principal,
  operation: Operation,
  draft: Draft,
  release: Card | undefined,
): Review | undefined {
  const reviewed = review(core, who, operation, draft);
  if (!reviewed || !release) return reviewed;
  if (release.fingerprint !== reviewed.fingerprint()) throw new NuncioError('target-changed');
  return { ...reviewed, decision: { verdict: 'allow', rules: [`card:${release.id}`] } };
}
