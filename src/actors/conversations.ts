import { createActor, type ActorRefFrom } from 'xstate';
import { conversationMachine } from '../machines/conversation.ts';
import type { requestMachine } from '../machines/request.ts';
import { take, type Bucket } from '../policy/token-bucket.ts';
import { NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { MINUTE } from '../protocol/time.ts';
import type { Message, RequestIntent } from '../protocol/wire.ts';
import { Attempt, type Outcome } from './attempt.ts';
import type { Core } from './core.ts';
import type { Sender } from './served-record.ts';

interface Conversation {
  actor: ActorRefFrom<typeof conversationMachine>;
  inFlight: number;
}

/** Ids are reused, because XState keeps an entry for ever for each child id whose end a machine has seen. */
function freeAttemptId({ actor }: Conversation): string {
  const { children } = actor.getSnapshot();
  let number = 0;
  while (children[`attempt-${number}`]) number += 1;
  return `attempt-${number}`;
}

/** One actor for each asker that has something in flight. */
export class Conversations {
  readonly #core: Core;
  readonly #open = new Map<string, Conversation>();
  readonly #buckets = new Map<string, Bucket>();

  constructor(core: Core) {
    this.#core = core;
  }

  /** Mailboxes have no bound, so a message is admitted or refused before any actor gets it. */
  admit(peer: string): void {
    const perMinute = this.#core.store.settings.get('limits.requestsPerMinute');
    const bucket = take(this.#buckets.get(peer), perMinute, MINUTE, Date.now());
    if (!bucket)
      throw new NuncioError(
        'rate-limited',
        `This node takes ${perMinute} requests a minute from each peer. Retry later.`,
      );
    this.#buckets.set(peer, bucket);
  }

  /** A bucket that has been left alone for a minute is full again, and need not be kept. */
  prune(now: number): void {
    for (const [peer, bucket] of this.#buckets) if (bucket.at < now - MINUTE) this.#buckets.delete(peer);
  }

  /** For each open conversation, the state of each of its requests. */
  requestStates(): string[][] {
    return [...this.#open.values()].map(({ actor }) =>
      Object.values(actor.getSnapshot().children).flatMap((request) => request?.getSnapshot().value ?? []),
    );
  }

  async serve(sender: Sender, message: Message<RequestIntent>, isPreview = false): Promise<Outcome> {
    const conversation = this.#open.get(sender.asker) ?? {
      actor: createActor(conversationMachine).start(),
      inFlight: 0,
    };
    if (conversation.inFlight >= LIMITS.requestsInFlightPerPeer) throw new NuncioError('busy');
    this.#open.set(sender.asker, conversation);
    const id = freeAttemptId(conversation);
    conversation.inFlight += 1;
    conversation.actor.send({ type: 'OPENED', attempt: id });
    try {
      const request = conversation.actor.getSnapshot().children[id] as ActorRefFrom<typeof requestMachine>;
      const attempt = new Attempt(this.#core, sender, message, isPreview);
      while (request.getSnapshot().status === 'active')
        request.send(await attempt.perform(request.getSnapshot().value));
      return await attempt.finish(request.getSnapshot().value);
    } finally {
      conversation.actor.send({ type: 'CLOSED', attempt: id });
      if (--conversation.inFlight === 0) {
        conversation.actor.send({ type: 'DRAINED' });
        this.#open.delete(sender.asker);
      }
    }
  }
}
