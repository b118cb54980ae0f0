import type { Parts } from '../../gate/parts.ts';
import { isAgent, principalOf } from '../../gate/principal.ts';
import { nameOf } from '../../gate/standing.ts';
import type { AuditRecord } from '../../protocol/audit.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { BATCH } from '../../store/audit.ts';
import type { AwayCounts } from '../../store/settings.ts';
import type { Store } from '../../store/store.ts';
import { runInSlices } from '../../system/slices.ts';

const MOST_DOCUMENTS_NAMED = 20;

function addServed(
  peer: AwayCounts['peers'][string],
  { decision, responseType, resources, intent }: AuditRecord,
): void {
  if (responseType === 'not-found') peer.notFound += 1;
  else if (decision === 'deny') peer.refused += 1;
  else if (decision === 'allow' && intent !== 'file.chunk') peer.answered += 1;
  if (decision !== 'allow' || responseType === 'listing' || peer.documents.length === MOST_DOCUMENTS_NAMED)
    return;
  peer.documents = [...new Set([...peer.documents, ...resources])].slice(0, MOST_DOCUMENTS_NAMED);
}

function add(counts: AwayCounts, record: AuditRecord): void {
  const { kind, actor, peer, intent, decision, count = 1 } = record;
  counts.since ||= Date.parse(record.time);
  if (record.error === 'wrong-passphrase') counts.wrongPassphrases += count;
  else if (actor === 'stranger' && decision === 'deny') counts.strangersRefused += count;
  else if (intent === 'card.close') counts.expiredCards += Number(record.responseType === 'expired');
  else if (kind === 'served' && peer && intent === 'bond.join' && decision === 'allow')
    counts.newBonds.push(peer);
  else if (kind === 'served' && peer && record.responseType !== 'bonded')
    addServed((counts.peers[peer] ??= { answered: 0, notFound: 0, refused: 0, documents: [] }), record);
  else if (
    (isAgent(principalOf(actor)) || actor === 'node') &&
    (kind === 'act' || kind === 'served') &&
    decision === 'allow'
  )
    counts.acts[intent] = (counts.acts[intent] ?? 0) + 1;
}

/** The counts that were kept, unless the owner has looked since. */
function keptCounts({ facts }: Store): AwayCounts {
  const { sequence: after = 0, time: since = 0 } = facts.get('lastLooked') ?? {};
  const kept = facts.get('awayCounts');
  if (kept?.after === after) return kept;
  const none = {
    expiredCards: 0,
    strangersRefused: 0,
    wrongPassphrases: 0,
    newBonds: [],
    peers: {},
    acts: {},
  };
  return { after, through: after, since, ...none };
}

async function currentCounts(store: Store): Promise<AwayCounts> {
  const [counts, head] = [structuredClone(keptCounts(store)), store.audit.head().sequence];
  function* steps(): Generator<unknown> {
    for (let at = Math.max(counts.through, store.audit.archivedThrough()) + 1; at <= head; at += 1) {
      // A damaged record is for "audit verify" to report.
      const record = store.audit.at(at, 'skip');
      yield record && add(counts, record);
    }
  }
  await runInSlices(steps());
  return { ...counts, through: head };
}

/** So that `away` has only the newest records to read, however long the owner was gone. */
export async function keepAwayCounts(store: Store): Promise<void> {
  if (store.audit.head().sequence - keptCounts(store).through >= BATCH)
    store.facts.set('awayCounts', await currentCounts(store));
}

export async function summariseAway(
  { store, floods, approvals }: Pick<Parts, 'store' | 'floods' | 'approvals'>,
  { isPeek }: { isPeek: boolean },
): Promise<Output<'away'>> {
  floods.flush();
  const { after: _after, through, peers, newBonds, acts, ...counts } = await currentCounts(store);
  if (!isPeek) store.facts.set('lastLooked', { sequence: through, time: Date.now() });
  return {
    ...counts,
    waitingCards: approvals.countPending(),
    newBonds: newBonds.map((id) => nameOf(store, id)),
    peers: Object.entries(peers).map(([id, row]) => ({ name: nameOf(store, id), ...row })),
    acts: Object.entries(acts).map(([intent, count]) => ({ intent, count })),
  };
}
