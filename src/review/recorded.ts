import { nameOf } from '../actors/standing.ts';
import type { AuditRecord } from '../protocol/audit.ts';
import type { Trace } from '../protocol/catalog/review.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Store } from '../store/store.ts';
import { reasonsOf } from './reasons.ts';

interface Asked {
  question?: string;
  path?: string;
  tool?: string;
  cwd?: string;
  actions?: string[];
}

export const askedIn = ({ asked }: AuditRecord): Asked => asked ?? {};

export const askerIn = (store: Store, { kind, peer, actor }: AuditRecord): string =>
  kind === 'served' && peer ? nameOf(store, peer) : actor;

export function whatWasAsked(record: AuditRecord): string {
  const { question, path, tool, actions } = askedIn(record);
  if (record.intent === 'toolcall') return actions?.join('; ') ?? '';
  const subject = record.kind === 'served' ? [path, tool, question && `“${question}”`] : [];
  return [record.intent, ...subject].filter(Boolean).join(' ');
}

function pathIn({
  states,
  intent,
  decision,
  rule,
  responseType,
}: AuditRecord): Pick<Trace, 'machine' | 'states'> {
  if (states) return { machine: 'request', states };
  // These records hold only where it ended.
  if (intent === 'card.close' && responseType) return { machine: 'approval', states: [responseType] };
  if (intent === 'run.end' && responseType) return { machine: 'run', states: [responseType] };
  if (intent === 'toolcall' && rule?.startsWith('card:'))
    return { machine: 'approval', states: ['pending', 'approved', 'running', 'done'] };
  if (decision === 'approval-required') return { machine: 'approval', states: ['pending'] };
  return { machine: null, states: [] };
}

export function traceRecord(store: Store, sequence: number): Trace {
  const [link] = store.audit.linksAfter(sequence - 1);
  if (link?.sequence !== sequence) throw new NuncioError('not-found', `The audit has no record ${sequence}.`);
  const record = JSON.parse(link.record) as AuditRecord;
  const rules = record.rule ? record.rule.split(',') : [];
  return {
    title: `${askerIn(store, record)}: ${whatWasAsked(record)}`,
    ...pathIn(record),
    decision: record.decision,
    rules,
    reasons: reasonsOf(store, rules),
    documents: record.resources,
  };
}
