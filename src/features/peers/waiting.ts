import type { Caller } from '../../gate/call.ts';
import { closedCardError } from '../../gate/cards.ts';
import { heardOf, isOver, type Patience } from '../../gate/events.ts';
import { nameOf } from '../../gate/standing.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../protocol/errors.ts';
import type { Message, RequestIntent } from '../../protocol/wire.ts';
import type { SentRequest } from '../../store/outbox.ts';
import { followUp } from './knocking.ts';
import type { Asking } from './outbox.ts';
import { resultOf, resultOfSent } from './request-result.ts';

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
  const blank = { request: id, peer: 'self', answer: null, sources: [] };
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
    return resultOf(id, 'self', (await core.conversations.serve(caller, { message })).result.reply);
  }
  const { request } = (card.held ?? {}) as { request?: string };
  return request
    ? resultOfSent(core, await awaitReply(core, request, patience))
    : { outcome: 'done', ...blank };
}

/** An agent can wait only on what it asked for itself. */
export async function waitFor(
  core: Asking,
  caller: Caller,
  id: string,
  timeoutMs: number,
): Promise<Output<'wait'>> {
  const patience = { until: Date.now() + timeoutMs, signal: caller.signal };
  const isCallers = (author: string | undefined): boolean =>
    author !== undefined && (caller.kind === 'owner' || caller.id === author);
  if (isCallers(core.store.outbox.get(id)?.author))
    return resultOfSent(core, await awaitReply(core, id, patience));
  if (caller.kind === 'owner' && core.store.knocks.get(id)) return awaitKnock(core, id, patience);
  if (isCallers(core.store.cards.get(id)?.asker)) return finishCard(core, caller, id, patience);
  throw new NuncioError('not-found', `There is no request or card ${id} of yours.`);
}
