import type { Outcome } from '../../gate/operation.ts';
import { AGENT, principalOf } from '../../gate/principal.ts';
import { explainMessage, type Received, type ServedIntent } from '../../gate/served.ts';
import { nameOf, subjectName } from '../../gate/standing.ts';
import { namesItsDocument } from '../../gate/subject.ts';
import { explain } from '../../policy/explain.ts';
import type { AuditRecord } from '../../protocol/audit.ts';
import type { Input } from '../../protocol/catalog/catalog.ts';
import type { Trace } from '../../protocol/catalog/review.ts';
import { ERROR_MEANINGS, NuncioError, invalidInput } from '../../protocol/errors.ts';
import { ANYONE } from '../../protocol/wire.ts';
import type { Store } from '../../store/store.ts';
import { newId } from '../../system/random-id.ts';
import { toolCall } from '../agents/tool-calls.ts';
import { realFolder } from '../agents/workspaces.ts';
import { named, newcomer, type ReviewNeeds } from './audience.ts';

/** What the audit names as deciding, beyond the Bond Engine's own limits and defaults. */
const OTHER_REASONS: Record<string, string> = {
  ...Object.fromEntries(Object.entries(ERROR_MEANINGS).map(([code, meaning]) => [`limit:${code}`, meaning])),
  'limit:paused': 'The node is paused.',
  'limit:hidden-or-missing':
    'There is no such document or enabled tool, or the file is not one that answers.',
  'limit:forbidden-folder': "Agents may never touch the vault or the node's home.",
  'limit:search-reaches-secret':
    'The search would read a sensitive file. The agent is told how to leave it out.',
  'limit:not-understood': 'The command could not be read with certainty, so it needs your word.',
  'default:owner': 'The owner may do anything.',
  'default:trigger': 'You enabled the trigger.',
  'default:command': 'No rule allows the command, so it needs your word.',
  'default:unknown-tool': 'No rule allows the tool, so it needs your word.',
  'default:workspace': 'An agent may read and edit in its workspace, and needs your word elsewhere.',
};

/** What decided, in plain words. */
export function reasonsOf(
  store: Store,
  { decision, ifResumed }: Pick<Outcome<unknown>, 'decision' | 'ifResumed'>,
): string[] {
  const reasons = decision.rules.map((id) => {
    if (id.startsWith('card:')) return `The card ${id.slice('card:'.length)} settles it.`;
    const words = explain(id, store.rules.current(), (subject) => subjectName(store, subject));
    if (words !== id && !id.startsWith('default:')) return words;
    if (OTHER_REASONS[id]) return OTHER_REASONS[id];
    return id.includes(':') && !id.startsWith('assertion:') ? words : `Rule ${id}, which is no longer there.`;
  });
  if (!ifResumed) return reasons;
  return [...reasons, `Once you resume: ${ifResumed.verdict}.`, ...reasonsOf(store, { decision: ifResumed })];
}

function traceOf(
  store: Store,
  title: string,
  outcome: Pick<Outcome<unknown>, 'decision' | 'ifResumed' | 'states'>,
  documents: string[],
): Trace {
  const { decision, states } = outcome;
  const machine = states.length > 0 ? 'request' : null;
  return {
    title,
    machine,
    states,
    decision: decision.verdict,
    rules: decision.rules,
    reasons: reasonsOf(store, outcome),
    documents,
  };
}

type Asked = Partial<Record<'question' | 'path' | 'tool' | 'cwd', string> & { actions: string[] }>;

export const askedIn = ({ asked }: AuditRecord): Asked => asked ?? {};

export const askerIn = (store: Store, { kind, peer, actor }: AuditRecord): string =>
  kind === 'served' && peer ? nameOf(store, peer) : actor;

export function whatWasAsked(record: AuditRecord): string {
  const { question, path, tool, actions } = askedIn(record);
  if (record.intent === 'toolcall') return actions?.join('; ') ?? '';
  const subject = record.kind === 'served' ? [path, tool, question && `“${question}”`] : [];
  return [record.intent, ...subject].filter(Boolean).join(' ');
}

export function traceRecord(store: Store, sequence: number): Trace {
  const [link] = store.audit.linksAfter(sequence - 1);
  if (link?.sequence !== sequence) throw new NuncioError('not-found', `The audit has no record ${sequence}.`);
  const record = JSON.parse(link.record) as AuditRecord;
  const decision = { verdict: record.decision, rules: record.rule ? record.rule.split(',') : [] };
  const title = `${askerIn(store, record)}: ${whatWasAsked(record)}`;
  return traceOf(store, title, { decision, states: record.states ?? [] }, record.resources);
}

/** With no question to search for, its reply is supposed to draw on the document at the path. */
function madeUp(
  from: string,
  { operation, path, question }: Input<'review.request'>,
): Received<ServedIntent> {
  const intent = operation === 'bond.request' ? 'bond.knock' : operation;
  const isSearched = question !== undefined && operation === (path ? 'snippet.read' : 'summary.read');
  const about =
    operation === 'task.submit' ? { tool: path, input: {} } : path && namesItsDocument(operation) && { path };
  const message = { intent, from, to: ANYONE, body: { request: newId(16), question, ...about } };
  const drawsOn = operation === 'task.submit' ? null : (path ?? null);
  return { message, accepted: message, ...(!isSearched && { drawsOn }) } as never;
}

export async function traceRequest(core: ReviewNeeds, input: Input<'review.request'>): Promise<Trace> {
  const { store } = core;
  const { peer, level, operation, path, question } = input;
  if (path && operation !== 'task.submit' && store.documents.folders().has(path))
    throw invalidInput(`${path} is a folder.`, 'Name a document, or see the matrix.');
  const { name, who } = peer ? named(store, principalOf(store.peers.resolve(peer).id)) : newcomer(level);
  const outcome = await explainMessage(core, who, madeUp(who.id, input));
  const { reply, held } = outcome.result;
  const content = reply.outcome === 'answered' ? reply.content : held;
  const cited = content && 'sources' in content ? content.sources.map((source) => source.path) : [];
  const title = [`${name}:`, operation, path, question && `“${question}”`].filter(Boolean).join(' ');
  return traceOf(store, title, outcome, path && store.documents.at(path) ? [path] : [...new Set(cited)]);
}

export async function traceCommand(
  core: ReviewNeeds,
  { text, cwd }: Input<'review.command'>,
): Promise<Trace> {
  const call = { agent: AGENT.id, cwd: realFolder(cwd), actions: [{ type: 'command' as const, text }] };
  const outcome = await core.gate.explain(AGENT, toolCall(core), { call });
  const trace = traceOf(core.store, `an agent: run ${text}`, outcome, []);
  return outcome.error ? trace : { ...trace, reasons: [...outcome.result.reasons, ...trace.reasons] };
}
