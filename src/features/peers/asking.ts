import type { Caller, Conditions, Handlers } from '../../gate/call.ts';
import { closedCardError } from '../../gate/cards.ts';
import { heardOf, isOver, type Patience } from '../../gate/events.ts';
import type { Ruling } from '../../gate/operation.ts';
import { principalOf } from '../../gate/principal.ts';
import { type Intents, explainMessage } from '../../gate/served.ts';
import { hasNode, nameOf, decideQuestion } from '../../gate/standing.ts';
import { withoutSecrets } from '../../policy/redaction.ts';
import type { RequestResult, ASKING_METHODS } from '../../protocol/catalog/asking.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { asNuncioError, NuncioError } from '../../protocol/errors.ts';
import { asRawData } from '../../protocol/rpc.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Message, RequestIntent, Body } from '../../protocol/wire.ts';
import type { SentRequest, Delivery } from '../../store/outbox.ts';
import { newRisingId } from '../../system/random-id.ts';
import { claimFile, markWritten, pullChunk } from './file-chunks.ts';
import { followUp } from './knocking.ts';
import { type Asking, resultOf, resultOfSent } from './outbox.ts';

type Needs = Asking & { intents: Intents };

export const SELF = 'self';
const AT_ONCE = 32;

/** One peer's failure takes its own line, and spoils no other's answer. */
async function askEveryone(
  { store }: Needs,
  ask: (peer: string) => Promise<RequestResult>,
): Promise<Output<'ask.all'>> {
  const peers = store.peers.all().filter(hasNode);
  const answers: Output<'ask.all'>['answers'] = [];
  const turns = peers.entries();
  async function work(): Promise<void> {
    for (const [index, { id, name }] of turns) {
      answers[index] = await ask(id).catch((thrown: unknown) => {
        const { code, message } = asNuncioError(thrown);
        return { peer: name, error: { code, message } };
      });
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return { answers };
}

async function awaitReply(core: Asking, id: string, patience: Patience): Promise<SentRequest> {
  let request = core.store.outbox.get(id)!;
  if (request.state !== 'done') request = await core.outbox.attempt(request);
  while (request.state !== 'done' && !isOver(patience)) {
    const isHeard = await heardOf(core.events, 'reply', id, patience);
    request = core.store.outbox.get(id)!;
    if (!isHeard && request.state !== 'done' && !isOver(patience))
      request = await core.outbox.attempt(request);
  }
  return request;
}

async function awaitKnock(core: Asking, id: string, patience: Patience): Promise<Output<'wait'>> {
  let knock = await followUp(core, id);
  while (knock.state === 'pending' && !isOver(patience)) {
    await heardOf(core.events, 'reply', id, patience);
    if (!isOver(patience)) knock = await followUp(core, id);
  }
  const blank = { request: id, peer: nameOf(core.store, knock.peer), answer: null, sources: [] };
  if (knock.state === 'bonded') return { outcome: 'done', ...blank, note: `Bonded with ${blank.peer}.` };
  return { outcome: knock.state, ...blank, until: knock.until };
}

async function finishCard(
  core: Asking,
  caller: Caller,
  id: string,
  patience: Patience,
): Promise<Output<'wait'>> {
  const card = await core.approvals.outcomeOf(id, patience);
  const blank = { request: id, peer: SELF, answer: null, sources: [] };
  if (card.state === 'pending' || card.state === 'running')
    return { outcome: 'pending', ...blank, until: card.deadline };
  if (card.state === 'denied' || card.state === 'expired')
    return { outcome: card.state, ...blank, note: card.note };
  if (card.state === 'failed' || card.state === 'unknown')
    throw new NuncioError('denied', `It was approved, but did not succeed. ${card.note ?? ''}`.trim());
  if (card.state !== 'done' && card.state !== 'approved') throw closedCardError(card);
  if (card.kind === 'request' && card.asker === caller.id) {
    const body = { ...(card.call.input as object), request: core.store.requests.forCard(card.id) };
    const message = { intent: card.call.method, body } as Message<RequestIntent>;
    return resultOf(id, SELF, (await core.conversations.serve(caller, { message })).result.reply);
  }
  const { request } = (card.held ?? {}) as { request?: string };
  return request
    ? resultOfSent(core, await awaitReply(core, request, patience))
    : { outcome: 'done', ...blank };
}

/** An agent can wait only on what it asked for itself. */
async function waitFor(core: Asking, caller: Caller, id: string, timeoutMs: number): Promise<Output<'wait'>> {
  const patience = { until: Date.now() + timeoutMs, signal: caller.signal };
  const isCallers = (author: string | undefined): boolean =>
    author !== undefined && (caller.kind === 'owner' || caller.id === author);
  if (isCallers(core.store.outbox.get(id)?.author))
    return resultOfSent(core, await awaitReply(core, id, patience));
  if (caller.kind === 'owner' && core.store.knocks.get(id)) return awaitKnock(core, id, patience);
  if (isCallers(core.store.cards.get(id)?.asker)) return finishCard(core, caller, id, patience);
  throw new NuncioError('not-found', `There is no request or card ${id} of yours.`);
}

interface Whom {
  peer: string;
  as?: string | undefined;
}

const LATEST_REQUESTS = 50;

async function preview(core: Needs, as: string, message: Message<RequestIntent>): Promise<RequestResult> {
  const who = principalOf(core.store.peers.resolve(as).id);
  const { result, decision, states } = await explainMessage(core, who, { message });
  const { reply, held } = result;
  const explained = {
    decision: decision.verdict,
    rules: decision.rules,
    states,
    held: held && 'answer' in held ? held.answer : undefined,
  };
  return { ...resultOf(message.body.request, SELF, reply), ...explained, until: undefined };
}

async function request<Of extends RequestIntent>(
  core: Needs,
  caller: Caller,
  { peer, as }: Whom,
  intent: Of,
  asked: Omit<Body<Of>, 'request'>,
  delivery: Delivery | null = null,
): Promise<RequestResult> {
  const messageOf = (body: unknown): Message<RequestIntent> =>
    ({ intent, body: { request: newRisingId(), ...(body as object) } }) as Message<RequestIntent>;
  if (peer !== SELF) {
    if (as) throw new NuncioError('invalid-input', '"as" goes with "self".');
    // A question leaves the machine too, so a key that was pasted into it stays behind.
    const message = messageOf(
      'question' in asked ? { ...asked, question: withoutSecrets(asked.question) } : asked,
    );
    return resultOfSent(
      core,
      await core.outbox.post(
        core.store.peers.resolve(peer),
        message,
        caller.onBehalfOf ?? caller.id,
        delivery,
      ),
    );
  }
  const message = messageOf(asked);
  if (as) return preview(core, as, message);
  const { result, card } = await core.conversations.serve(caller, { message });
  return resultOf(card?.id ?? message.body.request, SELF, result.reply);
}

function staysOnThisMachine(_core: Needs, { peer, as }: Whom): boolean {
  if (as) throw new NuncioError('owner-only', "Only the owner may look through a peer's eyes.");
  return peer === SELF;
}

function isAllowedQuestion(core: Needs, whom: Whom, caller: Caller): true | Ruling {
  if (staysOnThisMachine(core, whom)) return true;
  const decision = decideQuestion(core.store, caller, core.store.peers.resolve(whom.peer).id);
  return { ...decision, whilePaused: decision.verdict === 'allow' ? 'approval-required' : undefined };
}

export const askingConditions: Conditions<Needs, typeof ASKING_METHODS> = {
  ask: isAllowedQuestion,
  list: isAllowedQuestion,
  quote: staysOnThisMachine,
  get: staysOnThisMachine,
  pass: () => false,
};

export const askingHandlers: Handlers<Needs, typeof ASKING_METHODS> = {
  ask: (core, { question, ...whom }, caller) => request(core, caller, whom, 'summary.read', { question }),
  'ask.all': (core, { question }, caller) =>
    askEveryone(core, (peer) => request(core, caller, { peer }, 'summary.read', { question })),
  requests: ({ store }, only) => ({
    requests: store.outbox
      .latest(LATEST_REQUESTS, {
        id: only.request,
        intent: only.intent,
        peer: only.peer && store.peers.resolve(only.peer).id,
      })
      .map(({ id, peer, created, attempts, message: { intent, body }, state, reply }) => ({
        request: id,
        peer: nameOf(store, peer),
        created,
        attempts,
        offset: 'offset' in body ? body.offset : undefined,
        intent,
        asked:
          'question' in body ? body.question : 'path' in body ? body.path : 'tool' in body ? body.tool : '',
        outcome: state === 'done' && reply ? reply.outcome : state,
        answer: reply?.outcome === 'answered' && 'answer' in reply.content ? reply.content.answer : null,
      })),
  }),
  list: (core, { offset, ...whom }, caller) => request(core, caller, whom, 'metadata.read', { offset }),
  quote: (core, { path, question, ...whom }, caller) =>
    request(core, caller, whom, 'snippet.read', { path, question }),
  pass(core, { peer, question }, caller) {
    if (peer === SELF) throw new NuncioError('invalid-input', '"pass" asks the owner of another node.');
    return request(core, caller, { peer }, 'owner.ask', { question });
  },
  get(core, { peer, path, out, force = false }, caller) {
    if (peer === SELF) throw new NuncioError('invalid-input', '"get" fetches a file from a peer.');
    return request(core, caller, { peer }, 'file.read', { path }, { out, force, isWritten: false });
  },
  'file.request': async (core, { peer, path }, caller) =>
    request(core, caller, { peer: core.store.peers.resolve(peer).id }, 'file.read', { path }),
  'file.claim': (core, { request: id }, caller) => ({ state: claimFile(core, caller, id) }),
  'file.chunk': async (core, { request: id, index, raw }, caller) => {
    const bytes = await pullChunk(core, caller, id, index);
    return { data: raw ? asRawData(bytes) : bytes.toString('base64') };
  },
  'file.written'(core, { request: id }, caller) {
    markWritten(core, caller, id);
    return {};
  },
  wait: (core, { request: id, timeout }, caller) => waitFor(core, caller, id, timeout * SECOND),
};
