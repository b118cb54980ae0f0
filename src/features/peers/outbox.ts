import type { Conversations } from '../../actors/conversations.ts';
import { errorReply } from '../../gate/served.ts';
import { isGuest, isInGoodStanding, nameOf } from '../../gate/standing.ts';
import type { RequestResult } from '../../protocol/catalog/asking.ts';
import { asNuncioError, NuncioError } from '../../protocol/errors.ts';
import { afterReply } from '../../protocol/retrying.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';
import type { Message, Reply, RequestIntent, Content } from '../../protocol/wire.ts';
import { followClock } from '../../store/clock-jumps.ts';
import type { Delivery, SentRequest } from '../../store/outbox.ts';
import type { Peer } from '../../store/peers.ts';
import type { Peering } from './parts.ts';
import { sendToPeer } from './send.ts';

const DELAYS = { firstMs: 5 * SECOND, longestMs: 30 * MINUTE };

export function requireBond(peer: Peer): Peer {
  if (isGuest(peer)) throw new NuncioError('denied', `${peer.name} is a guest, and has no node to send to.`);
  if (isInGoodStanding(peer)) return peer;
  throw new NuncioError(
    'denied',
    `${peer.name} is ${peer.level === 'blocked' ? 'blocked' : peer.state}, so nothing is sent to it.`,
  );
}

/** This node's requests to its peers: each is stored, then tried under one id until it has an outcome. */
export class Outbox {
  readonly #core: Peering;
  readonly #inFlight = new Map<string, Promise<SentRequest>>();

  constructor(core: Peering) {
    this.#core = core;
  }

  post(
    peer: Peer,
    message: Message<RequestIntent>,
    author: string,
    delivery: Delivery | null,
  ): Promise<SentRequest> {
    followClock(this.#core.store);
    const created = Date.now();
    const id = message.body.request;
    return this.attempt({
      id,
      peer: requireBond(peer).id,
      author,
      message,
      state: 'queued',
      reply: null,
      created,
      attempts: 0,
      nextAttempt: created,
      delivery,
    });
  }

  attempt(request: SentRequest): Promise<SentRequest> {
    const attempt =
      this.#inFlight.get(request.id) ??
      this.#deliver(request).finally(() => this.#inFlight.delete(request.id));
    this.#inFlight.set(request.id, attempt);
    return attempt;
  }

  /** The peer has just been heard from, so what waits for it need not sit out its delay. */
  wake(peer: string): void {
    this.#core.store.outbox.makeDue(peer);
    this.attemptDue();
  }

  attemptDue(): void {
    for (const request of this.#core.store.outbox.due(Date.now(), DELAYS.longestMs)) {
      this.attempt(request).catch((error: unknown) =>
        this.#core.log.error({ err: error }, 'a kept request could not be tried'),
      );
    }
  }

  async #deliver(request: SentRequest): Promise<SentRequest> {
    const { store, events } = this.#core;
    let result = request;
    const current = (): SentRequest => {
      followClock(store);
      return { ...request, created: (store.outbox.get(request.id) ?? request).created };
    };
    const received = (reply: Reply): void =>
      store.outbox.save((result = afterReply(current(), reply, DELAYS)));
    try {
      const peer = requireBond(store.peers.get(request.peer)!);
      await sendToPeer(this.#core, peer, request.message, request.author, {
        sending: () => store.outbox.save(current()),
        received,
      });
    } catch (error) {
      received(errorReply(asNuncioError(error)));
    }
    events.emit('reply', request.id);
    return result;
  }
}

/** What it takes to ask a peer, or this node itself. */
export type Asking = Peering & {
  outbox: Outbox;
  conversations: Conversations;
  /** For each file that is being fetched, the connection that writes it. */
  downloads: Map<string, AbortSignal>;
};

function fieldsOf(content: Content): Partial<RequestResult> {
  if (content.type === 'chunk') throw new NuncioError('malformed', 'A chunk answers no request.');
  const { type: _type, ...fields } = content;
  return fields;
}

/** A reply as callers see it. An error is thrown. */
export function resultOf(request: string, peer: string, reply: Reply): RequestResult {
  const blank = { request, peer, answer: null, sources: [] };
  switch (reply.outcome) {
    case 'error':
      throw new NuncioError(reply.code, peer === 'self' ? reply.message : `${peer}: ${reply.message}`);
    case 'bonded':
    case 'challenge':
    case 'synced':
      throw new NuncioError('malformed', `${peer} sent a reply of the wrong kind.`);
    case 'answered':
      return { outcome: reply.outcome, ...blank, ...fieldsOf(reply.content) };
    default:
      return { ...reply, ...blank };
  }
}

export function resultOfSent(
  { store }: Peering,
  { id, peer, state, reply, delivery }: SentRequest,
): RequestResult {
  const name = nameOf(store, peer);
  if (reply && (state === 'done' || reply.outcome === 'pending'))
    return { ...resultOf(id, name, reply), ...(delivery && { delivery }) };
  const note = reply?.outcome === 'error' ? reply.message : undefined;
  return {
    outcome: state === 'pending' ? 'pending' : 'queued',
    request: id,
    peer: name,
    answer: null,
    sources: [],
    note,
  };
}
