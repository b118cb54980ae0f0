import { setImmediate } from 'node:timers/promises';
import type { Parts } from '../../gate/parts.ts';
import { principalOf, isAgent } from '../../gate/principal.ts';
import { nameOf } from '../../gate/standing.ts';
import type { AuditRecord } from '../../protocol/audit.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';

type Needs = Pick<Parts, 'store' | 'floods' | 'approvals'>;

const MOST_DOCUMENTS_NAMED = 20;

type Summary = Output<'away'>;

function addServed(
  peer: Summary['peers'][number],
  { decision, responseType, resources, intent }: AuditRecord,
): void {
  if (responseType === 'not-found') peer.notFound += 1;
  else if (decision === 'deny') peer.refused += 1;
  else if (decision === 'allow' && intent !== 'file.chunk') peer.answered += 1;
  if (decision !== 'allow' || responseType === 'listing') return;
  peer.documents = [...new Set([...peer.documents, ...resources])].slice(0, MOST_DOCUMENTS_NAMED);
}

/** Folds the audit from the record at which the owner last looked. */
export async function summariseAway(
  { store, floods, approvals }: Needs,
  { isPeek }: { isPeek: boolean },
): Promise<Summary> {
  floods.flush();
  const waitingCards = approvals.pending().length;
  const looked = store.facts.get('lastLooked');
  const summary = {
    since: looked?.time ?? 0,
    waitingCards,
    expiredCards: 0,
    newBonds: [] as string[],
    strangersRefused: 0,
    wrongPassphrases: 0,
  };
  const peers = new Map<string, Summary['peers'][number]>();
  const acts = new Map<string, number>();

  function add(record: AuditRecord): void {
    const { kind, actor, peer, intent, decision, count = 1 } = record;
    summary.since ||= Date.parse(record.time);
    if (record.error === 'wrong-passphrase') summary.wrongPassphrases += count;
    else if (actor === 'stranger' && decision === 'deny') summary.strangersRefused += count;
    else if (intent === 'card.close') summary.expiredCards += Number(record.responseType === 'expired');
    else if (kind === 'served' && peer && intent === 'bond.join' && decision === 'allow')
      summary.newBonds.push(nameOf(store, peer));
    else if (kind === 'served' && peer && record.responseType !== 'bonded') {
      const row = peers.get(peer) ?? {
        name: nameOf(store, peer),
        answered: 0,
        notFound: 0,
        refused: 0,
        documents: [],
      };
      peers.set(peer, row);
      addServed(row, record);
    } else if (
      (isAgent(principalOf(actor)) || actor === 'node') &&
      (kind === 'act' || kind === 'served') &&
      decision === 'allow'
    ) {
      acts.set(intent, (acts.get(intent) ?? 0) + 1);
    }
  }

  let sequence = looked?.sequence ?? 0;
  for (
    let records = store.audit.find({ after: sequence });
    records.length > 0;
    records = store.audit.find({ after: sequence })
  ) {
    records.forEach(add);
    sequence = records.at(-1)!.sequence;
    await setImmediate();
  }
  if (!isPeek) store.facts.set('lastLooked', { sequence, time: Date.now() });
  return {
    ...summary,
    peers: [...peers.values()],
    acts: [...acts].map(([intent, count]) => ({ intent, count })),
  };
}
