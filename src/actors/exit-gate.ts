import { hash } from 'node:crypto';
import type { Asker, Decision } from '../policy/bond-engine.ts';
import { chargesFor, type Charge } from '../policy/budget.ts';
import { render, type Draft, type Use } from '../policy/draft.ts';
import { isOpen } from '../policy/labels.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Operation } from '../protocol/terms.ts';
import type { Content, Message, Reply } from '../protocol/wire.ts';
import type { Document } from '../store/documents.ts';
import type { Core } from './core.ts';
import { recordServed, type Sender } from './served-record.ts';
import {
  allowanceOf,
  decideNow,
  decideTask,
  isLocal,
  mayBeToldUnasked,
  OWNER,
  standingOf,
  viewFor,
} from './standing.ts';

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
  fingerprint: string;
}

export function refuseWhilePaused({ store }: Core, asker: string): void {
  if (asker !== OWNER && store.facts.get('isPaused')) throw new NuncioError('paused');
}

/** The document, if it is still in the version that was read, by the store and by the disk, and still open if it was. */
export function currentDocument({ store, library }: Core, use: Use): Document | undefined {
  const document = store.documents.get(use.document);
  if (!document || document.state === 'gone') return undefined;
  if (use.cleared && !isOpen(store.labels.current(), document)) return undefined;
  const isSame = use.isRaw
    ? document.stamp === use.version
    : document.state === 'indexed' && document.hash === use.version;
  return isSame && library.isUnchangedOnDisk(document) ? document : undefined;
}

export function overdraftsOf(
  { store }: Core,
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

/** None, where a tool has changed since it ran, or was given a document that would now need a card. */
function decisionsOn(
  { store }: Core,
  asker: Asker,
  operation: Operation,
  draft: Draft,
  documents: Document[],
): Decision[] {
  if (draft.type === 'task') {
    const isUnchanged = store.tools.enabled(draft.tool)?.hash === draft.toolHash;
    const mayLeave = isUnchanged && documents.every((document) => mayBeToldUnasked(store, asker, document));
    return mayLeave ? [decideTask(store, asker, draft.tool)] : [];
  }
  if (documents.length === 0) return [decideNow(store, asker, operation)];
  return documents.map((document) => decideNow(store, asker, operation, document));
}

/** Nothing, where a document that the draft draws on has changed or is no longer the asker's to see. */
export function review(core: Core, askerId: string, operation: Operation, draft: Draft): Review | undefined {
  const { store } = core;
  const asker = standingOf(store, askerId);
  const current = new Map<number, Document>();
  for (const use of draft.uses) {
    const known = current.get(use.document);
    const document = known?.hash === use.version ? known : currentDocument(core, use);
    if (!document) return undefined;
    current.set(use.document, document);
  }
  const decisions = decisionsOn(core, asker, operation, draft, [...current.values()]);
  if (decisions.length === 0) return undefined;
  if (decisions.some(({ verdict }) => verdict !== 'allow' && verdict !== 'approval-required'))
    return undefined;
  const verdict = decisions.every((each) => each.verdict === 'allow') ? 'allow' : 'approval-required';
  const rules = [...new Set(decisions.flatMap((each) => (each.verdict === verdict ? each.rules : [])))];

  const rendered = render(draft, (id) => core.names.of(asker, current.get(id)!), viewFor(store, asker));
  const documents = [...new Set(rendered.uses.map((use) => current.get(use.document)!))];
  const charges = isLocal(askerId)
    ? []
    : chargesFor(rendered).filter((charge) => !store.ledger.hasTold(askerId, charge.sentence));
  const overdrafts = overdraftsOf(core, asker, documents, charges);
  return {
    decision:
      overdrafts.length > 0 && verdict === 'allow'
        ? { verdict: 'approval-required', rules: ['limit:budget'] }
        : { verdict, rules },
    content: rendered.content,
    documents,
    charges,
    overdrafts,
    fingerprint:
      draft.type === 'task'
        ? draft.fingerprint
        : hash('sha256', JSON.stringify([rendered.content, draft.uses.map((use) => use.version)])),
  };
}

export interface Disclosure {
  sender: Sender;
  message: Message;
  operation: Operation;
  draft: Draft;
  /** The card on which the owner released this exact reply. */
  release?: { card: string; fingerprint: string } | undefined;
  /** A piece of the released file, which leaves in place of the file's description. */
  chunk?: { index: number; bytes: Buffer };
  states?: string[];
}

export type Passage = { is: 'sent'; reply: Reply; decision: Decision } | { is: 'held' | 'withdrawn' };

/** The Vault's bytes are taken only if they are the ones that the owner approved. The audit gets no data. */
function approvedChunk(
  draft: Draft,
  { index, bytes }: NonNullable<Disclosure['chunk']>,
): { content: Content; recorded?: object } {
  const sha256 = hash('sha256', bytes);
  if (draft.type !== 'file' || draft.chunkHashes[index] !== sha256) throw new NuncioError('target-changed');
  return {
    content: { type: 'chunk', index, data: bytes.toString('base64') },
    recorded: { outcome: 'answered', content: { type: 'chunk', index, size: bytes.length, sha256 } },
  };
}

/**
 * The one way for a document's text or name to leave: decide again, redact, cap, charge, audit.
 * Call it inside a transaction, and send the reply only once that is on disk.
 */
export function passExitGate(
  core: Core,
  { sender, message, operation, draft, release, chunk, states }: Disclosure,
): Passage {
  refuseWhilePaused(core, sender.asker);
  const reviewed = review(core, sender.asker, operation, draft);
  if (!reviewed) return { is: 'withdrawn' };
  if (release && release.fingerprint !== reviewed.fingerprint) throw new NuncioError('target-changed');
  if (!release && reviewed.decision.verdict !== 'allow') return { is: 'held' };
  const decision: Decision = release
    ? { verdict: 'allow', rules: [`card:${release.card}`] }
    : reviewed.decision;
  const { content, recorded } = chunk ? approvedChunk(draft, chunk) : { content: reviewed.content };
  const reply: Reply = { outcome: 'answered', content };
  core.store.ledger.charge(sender.asker, reviewed.charges);
  recordServed(core, sender, { message, decision, reply, recorded, documents: reviewed.documents, states });
  return { is: 'sent', reply, decision };
}
