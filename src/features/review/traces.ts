import type { Outcome } from '../../gate/operation.ts';
import { AGENT, principalOf } from '../../gate/principal.ts';
import { explainMessage, type Received, type ServedIntent } from '../../gate/served.ts';
import { nameOf } from '../../gate/standing.ts';
import { namesItsDocument, prospect } from '../../gate/subject.ts';
import { isInForce } from '../../policy/bond-engine.ts';
import { ruleInWords } from '../../policy/rule-words.ts';
import type { Input } from '../../protocol/catalog/catalog.ts';
import type { Trace } from '../../protocol/catalog/review.ts';
import type { Reads } from '../../protocol/catalog/vault.ts';
import { ERROR_MEANINGS, NuncioError, invalidInput } from '../../protocol/errors.ts';
import type { Rule } from '../../protocol/rules.ts';
import { inWords } from '../../protocol/words.ts';
import { ANYONE } from '../../protocol/wire.ts';
import { ASSERTION_PREFIX } from '../../store/rules.ts';
import type { Store } from '../../store/store.ts';
import { newId } from '../../system/random-id.ts';
import { toolCall } from '../agents/tool-calls.ts';
import { realFolder } from '../agents/workspaces.ts';
import { named, newcomer, readsOf, type ReviewNeeds, totalOf } from './audience.ts';
import { askerOf } from './past.ts';
import { tell } from './sentences.ts';

/** What decides, other than a rule or a card. */
const REASONS: Record<string, string> = {
  ...Object.fromEntries(Object.entries(ERROR_MEANINGS).map(([code, meaning]) => [`limit:${code}`, meaning])),
  'limit:blocked': 'The peer is blocked.',
  'limit:no-bond': 'There is no bond.',
  'limit:not-own-device': "Only the owner's own devices may sync.",
  'limit:ceiling': "A document's label is stricter than the asker may see.",
  'limit:raw-file': 'A whole file always needs your word.',
  'limit:budget':
    'The disclosure budget is spent: the asker has had as much of a document as goes without your word.',
  'limit:unseen-files':
    'The agent is on another machine, whose files the node cannot see, so it needs your word.',
  'agent-hosts': "The host is not among the agent's own, and no rule allows it.",
  'default:sandbox': "The workspace leaves it to the run's sandbox.",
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

export const sentenceOf = (store: Store, rule: Omit<Rule, 'id'>): string =>
  ruleInWords(rule, (id) => nameOf(store, id));

const CARD_FATES: Record<string, string> = {
  pending: 'waits in your inbox',
  denied: 'was denied',
  approved: 'was approved',
  done: 'was approved',
  expired: 'expired',
};

function reasonFor(store: Store, id: string): string {
  const rule = store.rules.current().find((each) => each.id === id);
  const [sort, name = ''] = id.split(':');
  const isAssertion = id.startsWith(ASSERTION_PREFIX);
  if (rule) return `${isAssertion ? `Assertion ${name}` : `Rule ${id}`}: ${sentenceOf(store, rule)}`;
  if (REASONS[id]) return REASONS[id];
  if (sort === 'card') {
    const { state = '', reason = '' } = store.cards.get(name) ?? {};
    return `Its card, ${name}, ${CARD_FATES[state] ?? 'settled it'}. ${state === 'pending' ? reason : ''}`.trim();
  }
  if (sort === 'approved') return "You approved an agent's card.";
  if (sort === 'default') return `No rule matches, so the default for the level ${name} applies.`;
  return name && !isAssertion ? id : `Rule ${id}, which is no longer there.`;
}

/** What decided, in plain words. */
export function reasonsOf(
  store: Store,
  { decision, ifResumed }: Pick<Outcome<unknown>, 'decision' | 'ifResumed'>,
): string[] {
  const reasons = decision.rules.map((id) => reasonFor(store, id));
  if (!ifResumed) return reasons;
  return [
    ...reasons,
    `Once you resume: ${inWords(ifResumed.verdict)}.`,
    ...reasonsOf(store, { decision: ifResumed }),
  ];
}

const ENDINGS: Record<string, string> = {
  answered: 'It would be answered.',
  done: 'It would go ahead.',
  'not-found': 'The reply would be that nothing was found.',
  pending: 'It would be held for your word.',
  deny: 'It would be refused.',
  failed: 'It would be turned away.',
};

/** The same reply goes for a hidden note and a missing one, but the owner is told which it was. */
function whyNothing({ decision, states }: Pick<Outcome<unknown>, 'decision' | 'states'>): string[] {
  if (states.at(-1) !== 'not-found') return [];
  return decision.verdict === 'deny'
    ? ['What is hidden from an asker looks just like what is not there.']
    : ['The question itself is allowed, but no note that the asker may see answers it.'];
}

function traceOf(
  store: Store,
  title: string,
  outcome: Pick<Outcome<unknown>, 'decision' | 'ifResumed' | 'states'>,
  documents: string[],
  answer = [ENDINGS[outcome.states.at(-1)!] ?? ''],
): Trace {
  const inForce = store.rules.current().filter((rule) => isInForce(rule, Date.now()));
  const { decision, states } = outcome;
  const machine = states.length > 0 ? 'request' : null;
  return {
    title,
    machine,
    states,
    decision: decision.verdict,
    rules: decision.rules,
    answer: [...answer, ...whyNothing(outcome)],
    reasons: reasonsOf(store, outcome),
    standingRules: (outcome.ifResumed ?? decision).rules.filter((id) =>
      inForce.some((rule) => rule.id === id),
    ),
    documents,
  };
}

export function traceRecord(store: Store, sequence: number): Trace {
  const record = store.audit.at(sequence);
  if (!record) throw new NuncioError('not-found', `The audit has no record ${sequence}.`);
  const decision = { verdict: record.decision, rules: record.rule ? record.rule.split(',') : [] };
  const title = `Record ${sequence}, from ${nameOf(store, askerOf(record))}`;
  const outcome = { decision, states: record.states ?? [] };
  return traceOf(store, title, outcome, record.resources, [tell(store, record).sentence]);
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
  const title = [`${name}:`, inWords(operation), path, question && `“${question}”`].filter(Boolean).join(' ');
  return traceOf(store, title, outcome, path && store.documents.at(path) ? [path] : [...new Set(cited)]);
}

/** Its path is that of a question which draws on no document. */
export async function tracePeer(core: ReviewNeeds, { peer }: Input<'review.peer'>): Promise<Trace> {
  const { store } = core;
  const { name, who } = named(store, principalOf(store.peers.resolve(peer).id));
  const asking = await explainMessage(
    core,
    who,
    madeUp(who.id, { operation: 'summary.read', level: 'friend' }),
  );
  const surveyed = readsOf(core, who);
  const tools = store.tools.all().flatMap(({ name: tool, isEnabled }) => {
    const asked = { operation: 'task.submit', tool } as const;
    return isEnabled ? core.gate.explainDecision(who, prospect(store), asked).decision : [];
  });
  const passing = core.gate.explainDecision(who, prospect(store), { operation: 'owner.ask' }).decision;
  const line = (
    operation: string,
    noun: string,
    { allowed, asked, of }: Omit<Reads[0], 'operation'>,
  ): string => {
    const shares = [allowed && `${allowed} freely`, asked && `${asked} with your word`].filter(Boolean);
    return `${inWords(operation).replace(/^./, (letter) => letter.toUpperCase())}: ${shares.join(' and ') || 'none'}, of ${of} ${noun}${of === 1 ? '' : 's'}.`;
  };
  const toolsWith = (verdict: string): number => tools.filter((each) => each.verdict === verdict).length;
  const calling = { allowed: toolsWith('allow'), asked: toolsWith('approval-required'), of: tools.length };
  const answer = [
    ...totalOf(surveyed).map((read) => line(read.operation, 'document', read)),
    ...(tools.length > 0 ? [line('task.submit', 'tool', calling)] : []),
    `${name} ${passing.verdict === 'deny' ? 'cannot' : 'can'} pass a question to you.`,
  ];
  const rules = [...new Set([asking.decision, ...surveyed, ...tools, passing].flatMap((each) => each.rules))];
  const outcome = { states: asking.states, decision: { verdict: asking.decision.verdict, rules } };
  return traceOf(store, `What can ${name} get?`, outcome, [], answer);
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
