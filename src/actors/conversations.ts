import { type ActorRefFrom, createActor } from 'xstate';
import type { Outcome } from '../gate/operation.ts';
import type { Parts } from '../gate/parts.ts';
import type { Principal } from '../gate/principal.ts';
import {
  type Intents,
  type Received,
  refusal,
  type Served,
  type ServedIntent,
  type Serving,
} from '../gate/served.ts';
import { type Arrival, conversationMachine, type Lane } from '../machines/conversation.ts';
import { NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { REQUEST_INTENTS } from '../protocol/wire.ts';

type Needs = Pick<Parts, 'store' | 'gate'> & { intents: Intents };
type Conversation = ActorRefFrom<typeof conversationMachine>;

interface Delivery extends Arrival {
  who: Principal;
  received: Received<ServedIntent>;
  settle: (outcome: Promise<Outcome<Served>>) => void;
}

const ROOM: Record<Lane, number> = {
  requests: LIMITS.requestsInFlightPerPeer,
  chunks: LIMITS.chunksInFlightPerPeer,
  bond: LIMITS.requestsInFlightPerPeer,
};

/** An idle conversation must not keep a stopped node's process alive. */
const clock = { setTimeout: (work: () => void, ms: number) => setTimeout(work, ms).unref(), clearTimeout };

/** One actor for each asker that has something in flight, or has lately spent of its rate. */
export class Conversations {
  readonly #needs: Needs;
  readonly #open = new Map<string, Conversation>();
  readonly #machine: typeof conversationMachine;

  constructor(needs: Needs) {
    this.#needs = needs;
    // The gate starts an actor of its own, which must not happen in the middle of this one's step.
    const pass = async (
      { who, received }: Delivery,
      operation: Serving<ServedIntent>,
    ): Promise<Outcome<Served>> => {
      await Promise.resolve();
      return needs.gate.run(who, operation, received);
    };
    const refusing =
      (errorFor: (delivery: Delivery) => NuncioError) =>
      ({ event }: { event: unknown }): void => {
        const delivery = event as Delivery;
        delivery.settle(pass(delivery, refusal(needs.store, errorFor(delivery))));
      };
    this.#machine = conversationMachine.provide({
      actions: {
        'pass it to the gate'({ event, self }) {
          const { received, lane, settle } = event as Delivery;
          const operation = needs.intents[received.message.intent] as Serving<ServedIntent>;
          settle(pass(event as Delivery, operation).finally(() => self.send({ type: 'ENDED', lane })));
        },
        'refuse as busy': refusing(() => new NuncioError('busy')),
        'refuse as rate-limited': refusing(
          ({ perMinute }) =>
            new NuncioError(
              'rate-limited',
              `This node takes ${perMinute} requests a minute from each peer. Retry later.`,
            ),
        ),
      },
    });
  }

  states(): string[] {
    return [...this.#open.values()].map((conversation) => conversation.getSnapshot().value);
  }

  serve(who: Principal, received: Received<ServedIntent>): Promise<Outcome<Served>> {
    const { intent } = received.message;
    const lane = intent === 'file.chunk' ? 'chunks' : intent in REQUEST_INTENTS ? 'requests' : 'bond';
    const isRated = who.kind === 'peer' && !this.#isReleasedChunk(who, received);
    const perMinute = isRated ? this.#needs.store.settings.get('limits.requestsPerMinute') : undefined;
    return new Promise((settle) => {
      const delivery: Delivery = {
        type: 'MESSAGE',
        lane,
        room: ROOM[lane],
        perMinute,
        now: Date.now(),
        who,
        received,
        settle,
      };
      // Each stranger has its own, or a few could take the room of all who come to join.
      this.#conversationWith(received.accepted?.from ?? who.id).send(delivery);
    });
  }

  #isReleasedChunk({ id }: Principal, { message }: Received<ServedIntent>): boolean {
    const { requests, cards } = this.#needs.store;
    const card =
      message.intent === 'file.chunk' && cards.get(requests.get(id, message.body.request)?.card ?? '');
    return !!card && card.state === 'done' && card.call.method === 'file.read' && card.deadline > Date.now();
  }

  #conversationWith(id: string): Conversation {
    const known = this.#open.get(id);
    if (known) return known;
    const conversation = createActor(this.#machine, { clock });
    conversation.subscribe({ complete: () => this.#open.delete(id) });
    this.#open.set(id, conversation);
    return conversation.start();
  }
}
