import type { Core } from '../actors/core.ts';
import { isOnOffer } from '../actors/reach.ts';
import { searchInScope } from '../actors/scoped-search.ts';
import { AGENT, decideNow, decideTask, OWNER } from '../actors/standing.ts';
import { judgeWithSweeps } from '../harness/judge.ts';
import { surroundingsOf } from '../harness/surroundings.ts';
import { realFolder } from '../harness/workspaces.ts';
import { advance } from '../machines/advance.ts';
import { bondMachine } from '../machines/bond.ts';
import { requestMachine, type RequestEvent } from '../machines/request.ts';
import type { Asker, Decision } from '../policy/bond-engine.ts';
import type { Input } from '../protocol/catalog/catalog.ts';
import type { Trace } from '../protocol/catalog/review.ts';
import { NuncioError } from '../protocol/errors.ts';
import { parse } from '../protocol/parse.ts';
import { REQUEST_INTENTS, type Message, type RequestIntent } from '../protocol/wire.ts';
import { newId } from '../system/random-id.ts';
import { named, newcomer } from './audience.ts';
import { reasonsOf } from './reasons.ts';

type MadeUp = Input<'review.request'>;
type Course = Pick<Trace, 'machine' | 'states' | 'documents'> & { decision: Decision };

const MISSING: Decision = { verdict: 'deny', rules: ['limit:hidden-or-missing'] };
const PAUSED: Decision = { verdict: 'deny', rules: ['limit:paused'] };
const PASSAGES = 5;

function through(events: RequestEvent[], decision: Decision, documents: string[] = []): Course {
  const states = ['deciding'];
  for (const event of events) {
    const next = advance(requestMachine, states.at(-1)!, event);
    // The machine leaves `allow` as soon as it enters it.
    if (next === 'retrieving') states.push('allow');
    if (next) states.push(next);
  }
  return { machine: 'request', states, decision, documents };
}

const decided = ({ verdict }: Decision, isHidden = false): RequestEvent => ({
  type: 'DECIDED',
  verdict,
  isHidden,
});

/** The rest of the way for a request that finds what it asks for. */
function carriedOut(first: Decision, atExit: Decision, documents: string[]): Course {
  const leaving = atExit.verdict === 'allow' ? (['SENT'] as const) : (['HELD', 'WAITING'] as const);
  const rest =
    first.verdict === 'allow' ? (['FOUND', 'DRAFTED', ...leaving] as const) : (['WAITING'] as const);
  return through([decided(first), ...rest.map((type) => ({ type }))], atExit, documents);
}

function aboutDocument({ store }: Core, asker: Asker, { operation }: MadeUp, path: string): Course {
  if (store.documents.folders().has(path))
    throw new NuncioError('invalid-input', `${path} is a folder.`, 'Name a document, or see the matrix.');
  const document = store.documents.at(path);
  if (!document || !isOnOffer(document, operation)) return through([decided(MISSING, true)], MISSING);
  const decision = decideNow(store, asker, operation, document);
  const whole = decideNow(store, asker, operation);
  const isNamed = operation === 'file.read' || operation === 'snippet.read';
  if (decision.verdict !== 'deny') return carriedOut(isNamed ? decision : whole, decision, [path]);
  if (!isNamed) return through([decided(whole), { type: 'NOTHING' }], decision, [path]);
  const isListed =
    document.state === 'indexed' && decideNow(store, asker, 'metadata.read', document).verdict === 'allow';
  return through([decided(decision, !isListed)], decision, [path]);
}

/** A peer that does not exist has no conversation, so its scope is searched and no answer is drafted. */
async function searchedFor(core: Core, asker: Asker, question: string, whole: Decision): Promise<Course> {
  const scope = new Set(core.scopes.for(asker, 'summary.read').documents.map(({ path }) => path));
  const isInScope = ({ path }: { path: string }): boolean => scope.has(path);
  const { passages } = await searchInScope(core, OWNER, 'summary.read', question, isInScope, PASSAGES);
  const best = passages[0] && core.store.documents.get(passages[0].document);
  if (best) return carriedOut(whole, decideNow(core.store, asker, 'summary.read', best), [best.path]);
  return through([decided(whole), { type: whole.verdict === 'allow' ? 'NOTHING' : 'WAITING' }], whole);
}

async function previewed(core: Core, asker: Asker, intent: RequestIntent, asked: object): Promise<Course> {
  const body = parse(REQUEST_INTENTS[intent], { request: newId(16), ...asked }, 'invalid-input');
  const message = { intent, body } as Message<RequestIntent>;
  const { decision, states, reply, held } = await core.conversations.serve(
    { asker: asker.id },
    message,
    true,
  );
  const content = reply.outcome === 'answered' ? reply.content : held;
  const documents = content && 'sources' in content ? content.sources.map(({ path }) => path) : [];
  return { machine: 'request', states, decision, documents };
}

async function courseOf(core: Core, asker: Asker, madeUp: MadeUp): Promise<Course> {
  const { store } = core;
  const { operation, path, question } = madeUp;
  const whole =
    operation === 'task.submit' && path ? decideTask(store, asker, path) : decideNow(store, asker, operation);
  if (whole.verdict === 'challenge') {
    const states = [
      'stranger',
      advance<typeof bondMachine, string>(bondMachine, 'stranger', { type: 'KNOCKED' })!,
    ];
    return { machine: 'bond', states, decision: whole, documents: [] };
  }
  if (operation === 'bond.request' || operation === 'state.sync')
    return { machine: null, states: [], decision: whole, documents: [] };
  if (whole.verdict === 'deny') return through([decided(whole)], whole);
  if (store.facts.get('isPaused')) return through([{ type: 'FAILED' }], PAUSED);
  if (operation === 'task.submit')
    return path && !store.tools.enabled(path)
      ? through([decided(MISSING, true)], MISSING)
      : carriedOut(whole, whole, []);
  if (question && operation === 'summary.read' && !path)
    return asker.id
      ? previewed(core, asker, operation, { question })
      : searchedFor(core, asker, question, whole);
  const course = path ? aboutDocument(core, asker, madeUp, path) : carriedOut(whole, whole, []);
  const isQuote = operation === 'snippet.read' && path && question && asker.id;
  return isQuote && course.decision.verdict !== 'deny'
    ? previewed(core, asker, operation, { path, question })
    : course;
}

export async function traceRequest(core: Core, madeUp: MadeUp): Promise<Trace> {
  const { store } = core;
  const { peer, level, operation, path, question } = madeUp;
  const { name, asker } = peer ? named(store, store.peers.resolve(peer).id) : newcomer(store, level);
  const { decision, ...course } = await courseOf(core, asker, madeUp);
  return {
    title: [`${name}:`, operation, path, question && `“${question}”`].filter(Boolean).join(' '),
    ...course,
    decision: decision.verdict,
    rules: decision.rules,
    reasons: reasonsOf(store, decision.rules),
  };
}

export async function traceCommand(core: Core, { text, cwd }: Input<'review.command'>): Promise<Trace> {
  const { verdict, rules, reasons } = core.store.facts.get('isPaused')
    ? { ...PAUSED, reasons: [] }
    : await judgeWithSweeps([{ type: 'command', text }], surroundingsOf(core, AGENT, realFolder(cwd)));
  const raisesCard = verdict === 'approval-required';
  return {
    title: `an agent: run ${text}`,
    machine: raisesCard ? 'approval' : null,
    states: raisesCard ? ['pending'] : [],
    decision: verdict,
    rules,
    reasons: [...reasons, ...reasonsOf(core.store, rules)],
    documents: [],
  };
}
