import type { Caller, Conditions, Handlers } from '../../gate/call.ts';
import type { Ruling } from '../../gate/operation.ts';
import { principalOf } from '../../gate/principal.ts';
import { type Intents, explainMessage } from '../../gate/served.ts';
import { decideQuestion, nameOf } from '../../gate/standing.ts';
import { withoutSecrets } from '../../policy/redaction.ts';
import type { ASKING_METHODS, RequestResult } from '../../protocol/catalog/asking.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Body, Message, RequestIntent } from '../../protocol/wire.ts';
import type { Delivery } from '../../store/outbox.ts';
import { newRisingId } from '../../system/random-id.ts';
import { askEveryone } from './ask-everyone.ts';
import { claimFile, markWritten, pullChunk } from './file-chunks.ts';
import type { Asking } from './outbox.ts';
import { resultOf, resultOfSent } from './request-result.ts';
import { waitFor } from './waiting.ts';

type Needs = Asking & { intents: Intents };

interface Whom {
  peer: string;
  as?: string | undefined;
}

const SELF = 'self';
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
};

export const askingHandlers: Handlers<Needs, typeof ASKING_METHODS> = {
  ask: (core, { question, ...whom }, caller) => request(core, caller, whom, 'summary.read', { question }),
  'ask.all': (core, { question }, caller) =>
    askEveryone(core, (peer) => request(core, caller, { peer }, 'summary.read', { question })),
  requests: ({ store }) => ({
    requests: store.outbox
      .latest(LATEST_REQUESTS)
      .map(({ id, peer, created, message: { intent, body }, state, reply }) => ({
        request: id,
        peer: nameOf(store, peer),
        created,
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
  get(core, { peer, path, out, force = false }, caller) {
    if (peer === SELF) throw new NuncioError('invalid-input', '"get" fetches a file from a peer.');
    return request(core, caller, { peer }, 'file.read', { path }, { out, force, isWritten: false });
  },
  'file.claim': (core, { request: id }, caller) => ({ state: claimFile(core, caller, id) }),
  'file.chunk': async (core, { request: id, index }, caller) => ({
    data: await pullChunk(core, caller, id, index),
  }),
  'file.written'(core, { request: id }, caller) {
    markWritten(core, caller, id);
    return {};
  },
  wait: (core, { request: id, timeout }, caller) => waitFor(core, caller, id, timeout * SECOND),
};
