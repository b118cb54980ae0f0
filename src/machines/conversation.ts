import { assign, setup } from 'xstate';
import { type Bucket, take } from '../policy/token-bucket.ts';
import { MINUTE } from '../protocol/time.ts';
import { effect } from './advance.ts';

/** Each has its own room, so that a flood of questions holds up neither a file nor a revocation. */
export type Lane = 'requests' | 'chunks' | 'bond';

export interface Arrival {
  type: 'MESSAGE';
  lane: Lane;
  /** How many of its lane may be in flight. */
  room: number;
  /** Absent where the message is free of the rate. */
  perMinute?: number | undefined;
  now: number;
}

interface Context {
  inFlight: Record<Lane, number>;
  bucket?: Bucket | undefined;
}

type ConversationEvent = Arrival | { type: 'ENDED'; lane: Lane };

const tokenFor = ({ bucket }: Context, { perMinute, now }: Arrival): Bucket | undefined =>
  take(bucket, perMinute!, MINUTE, now);
const hasRate = (event: ConversationEvent): event is Arrival =>
  event.type === 'MESSAGE' && event.perMinute !== undefined;

const counting =
  (change: number) =>
  ({
    context: { inFlight },
    event: { lane },
  }: {
    context: Context;
    event: ConversationEvent;
  }): Partial<Context> => ({
    inFlight: { ...inFlight, [lane]: inFlight[lane] + change },
  });

const overRate = { guard: 'the asker is over its rate', actions: 'refuse as rate-limited' } as const;
const admit = {
  target: 'serving',
  actions: ['spend of its rate', 'count it in', 'pass it to the gate'],
} as const;

/** Everything that one asker has in flight: its requests, and the messages that make and keep its bond. */
export const conversationMachine = setup({
  types: { events: {} as ConversationEvent, context: {} as Context },
  guards: {
    'the asker is over its rate': ({ context, event }) => hasRate(event) && !tokenFor(context, event),
    'too many are in flight': ({ context, event }) =>
      event.type === 'MESSAGE' && context.inFlight[event.lane] >= event.room,
    'it was the last': ({ context: { inFlight } }) =>
      inFlight.requests + inFlight.chunks + inFlight.bond === 1,
  },
  delays: { 'its rate has recovered': ({ context }) => (context.bucket ? MINUTE : 0) },
  actions: {
    'spend of its rate': assign({
      bucket: ({ context, event }) => (hasRate(event) ? tokenFor(context, event) : context.bucket),
    }),
    'count it in': assign(counting(1)),
    'count it out': assign(counting(-1)),
    'pass it to the gate': effect,
    'refuse as rate-limited': effect,
    'refuse as busy': effect,
  },
}).createMachine({
  id: 'conversation',
  context: { inFlight: { requests: 0, chunks: 0, bond: 0 } },
  initial: 'idle',
  states: {
    idle: {
      description: 'Nothing is in flight. It remembers what the asker has spent of its rate.',
      on: { MESSAGE: [overRate, admit] },
      after: { 'its rate has recovered': 'dropped' },
    },
    serving: {
      description: 'At least one message is with the gate.',
      on: {
        MESSAGE: [
          overRate,
          { guard: 'too many are in flight', actions: ['spend of its rate', 'refuse as busy'] },
          admit,
        ],
        ENDED: [
          { guard: 'it was the last', target: 'idle', actions: 'count it out' },
          { actions: 'count it out' },
        ],
      },
    },
    dropped: { description: 'It holds no memory. The next message starts a new one.', type: 'final' },
  },
});
