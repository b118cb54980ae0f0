import { decide, type Asker, type Decision } from '../policy/bond-engine.ts';
import { isBudgetLifted } from '../policy/budget.ts';
import { isOpen, sensitivityOf } from '../policy/labels.ts';
import { TRIGGER_SUBJECT } from '../protocol/rules.ts';
import type { Operation, Sensitivity, TextView } from '../protocol/terms.ts';
import type { Document, IndexedDocument } from '../store/documents.ts';
import type { Peer } from '../store/peers.ts';
import type { Store } from '../store/store.ts';

export const OWNER = 'owner';
export const AGENT = 'agent';
export const STRANGER = 'stranger';

/** A trigger that calls a tool has an agent's standing too. */
export const isAgent = (id: string): boolean =>
  id === AGENT || id.startsWith(`${AGENT}:`) || id.startsWith(TRIGGER_SUBJECT);
export const isLocal = (id: string): boolean => id === OWNER || isAgent(id);

export const isInGoodStanding = (peer: Peer | undefined): peer is Peer & { state: 'bonded' } =>
  peer?.state === 'bonded' && peer.level !== 'blocked';

/** Whom a rule from this asker's card is for. A trigger and the runs that it starts are apart from the owner's agents. */
export function subjectOf(store: Store, id: string): string {
  if (!isAgent(id) || id.startsWith(TRIGGER_SUBJECT)) return id;
  const trigger = store.runs.of(id)?.triggerName;
  return trigger ? TRIGGER_SUBJECT + trigger : AGENT;
}

/** Read from the store each time, so that a revocation counts for requests already in flight. */
export function standingOf(store: Store, id: string): Asker {
  if (id === OWNER) return { id, level: 'owner' };
  if (isAgent(id))
    return {
      id,
      level: 'agent',
      subject: subjectOf(store, id),
      ceiling: store.settings.get('agents.ceiling'),
    };
  const peer = store.peers.get(id);
  if (peer?.level === 'blocked') return { id, level: 'blocked' };
  return peer?.state === 'bonded'
    ? { id, level: peer.level, ceiling: peer.ceiling }
    : { id, level: 'stranger' };
}

export function nameOf(store: Store, id: string): string {
  return store.peers.get(id)?.name ?? id;
}

export function subjectName(store: Store, subject: string | null): string {
  return subject === null ? 'every peer' : subject === AGENT ? 'agents' : nameOf(store, subject);
}

export function viewForOthers(store: Store): Exclude<TextView, 'owner'> {
  return store.settings.get('redact.contacts') ? 'redacted' : 'contacts';
}

export function viewFor(store: Store, asker: Asker): TextView {
  return asker.level === 'owner' ? 'owner' : viewForOthers(store);
}

export function sensitivityOfDocument(
  store: Store,
  { path, declared }: Omit<IndexedDocument, 'id'>,
): Sensitivity {
  return sensitivityOf(store.labels.current(), path, declared);
}

export function decideNow(
  store: Store,
  asker: Asker,
  operation: Operation,
  about?: Omit<IndexedDocument, 'id'>,
): Decision {
  const document = about && { path: about.path, sensitivity: sensitivityOfDocument(store, about) };
  return decide({ asker, operation, document, now: Date.now() }, store.rules.current());
}

/** How many of the document's characters the peer may have had in all. Null where the budget is lifted. */
export function allowanceOf(store: Store, asker: Asker, document: Document): number | null {
  const { settings, rules, ledger } = store;
  const percent = settings.get('limits.disclosurePercent');
  if (
    percent === 100 ||
    isOpen(store.labels.current(), document) ||
    isBudgetLifted(rules.current(), asker, document.path, Date.now())
  )
    return null;
  const share = Math.floor((document.characters * percent) / 100);
  return (
    ledger.forgiven(asker.id, document.id) + Math.max(settings.get('limits.disclosureCharacters'), share)
  );
}

/** A rule names a tool as it would a document, so "." covers every tool. */
export function decideTask(store: Store, asker: Asker, tool: string): Decision {
  const document = { path: tool, sensitivity: 'public' } as const;
  return decide({ asker, operation: 'task.submit', document, now: Date.now() }, store.rules.current());
}

/** Whether the document's sentences could reach the asker without a card. A tool is given no others. */
export function mayBeToldUnasked(store: Store, asker: Asker, document: Omit<IndexedDocument, 'id'>): boolean {
  return decideNow(store, asker, 'summary.read', document).verdict === 'allow';
}
