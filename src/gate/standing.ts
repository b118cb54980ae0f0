import {
  decide,
  isInForce,
  isRuleFor,
  weighRules,
  type Asker,
  type Decision,
} from '../policy/bond-engine.ts';
import { isBudgetLifted } from '../policy/budget.ts';
import { isOpen, sensitivityOf, strictest } from '../policy/labels.ts';
import type { Rule } from '../protocol/rules.ts';
import type { Operation, Sensitivity, TextView } from '../protocol/terms.ts';
import type { AuditEntry } from '../store/audit.ts';
import type { Document, IndexedDocument } from '../store/documents.ts';
import type { Peer } from '../store/peers.ts';
import type { Store } from '../store/store.ts';
import { AGENT, isAgent, type Principal, triggerNamed } from './principal.ts';

export const isInGoodStanding = (peer: Peer | undefined): peer is Peer & { state: 'bonded' } =>
  peer?.state === 'bonded' && peer.level !== 'blocked';

export const isGuest = ({ guestKey }: Peer): boolean => typeof guestKey === 'string';

/** Whether this node may dial it. A guest only ever calls in. */
export const hasNode = (peer: Peer | undefined): peer is Peer & { state: 'bonded' } =>
  isInGoodStanding(peer) && !isGuest(peer);

/** Whom a rule from this asker's card is for. A trigger and the runs that it starts are apart from the owner's agents. */
export function subjectOf(store: Store, { kind, id }: Principal): string {
  if (kind !== 'agent') return id;
  const trigger = store.runs.of(id)?.triggerName;
  return trigger ? triggerNamed(trigger).id : AGENT.id;
}

/** Read from the store each time, so that a revocation counts for requests already in flight. */
export function standingOf(store: Store, who: Principal): Asker {
  const { id, supposedLevel } = who;
  if (who.kind === 'owner') return { id, level: 'owner' };
  if (isAgent(who))
    return {
      id,
      level: 'agent',
      subject: subjectOf(store, who),
      ceiling: store.settings.get('agents.ceiling'),
    };
  if (supposedLevel) return { id, level: supposedLevel };
  const peer = store.peers.get(id);
  if (peer?.level === 'blocked') return { id, level: 'blocked' };
  return peer?.state === 'bonded'
    ? { id, level: peer.level, ceiling: peer.ceiling }
    : { id, level: 'stranger' };
}

/** A file that waits for its index is not, as its front matter may make it private. */
export function isOnOffer({ state }: Document, operation: Operation): boolean {
  return operation === 'file.read' ? state !== 'waiting' && state !== 'gone' : state === 'indexed';
}

export function nameOf(store: Store, id: string): string {
  return store.peers.get(id)?.name ?? id;
}

export function subjectName(store: Store, subject: string | null): string {
  return subject === null ? 'every peer' : subject === AGENT.id ? 'agents' : nameOf(store, subject);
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

export function rulesFor(store: Store, who: Principal): Rule[] {
  const asker = standingOf(store, who);
  return store.rules.current().filter((rule) => isInForce(rule, Date.now()) && isRuleFor(rule, asker));
}

/** An agent's question to a peer leaves the machine, so without a rule it needs the owner. */
export function decideQuestion(store: Store, who: Principal, peer: string): Decision {
  const matching = rulesFor(store, who).filter(
    (rule) => rule.kind === 'question' && [peer, '*'].includes(rule.pattern),
  );
  return weighRules(matching) ?? { verdict: 'approval-required', rules: ['default:agent'] };
}

/** Whether the document's sentences could reach the asker without a card. A tool is given no others. */
export function mayBeToldUnasked(store: Store, asker: Asker, document: Omit<IndexedDocument, 'id'>): boolean {
  return decideNow(store, asker, 'summary.read', document).verdict === 'allow';
}

/** How an audit record names documents: by their paths, and by the strictest of their labels. */
export function auditedDocuments(
  store: Store,
  who: Principal,
  documents: Document[],
): Pick<AuditEntry, 'resources' | 'documents' | 'sensitivity'> {
  const [first, ...others] = documents.map((document) => sensitivityOfDocument(store, document));
  return {
    resources: documents.map(({ path }) => path),
    // An agent reads its own records, and the numbers would tell it of documents that it may not see.
    ...(first && who.kind === 'peer' && { documents: documents.map(({ id }) => id) }),
    sensitivity: first ? strictest(first, ...others) : null,
  };
}
