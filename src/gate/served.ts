import type { RequestEnding } from '../machines/request.ts';
import { withoutSecrets } from '../policy/redaction.ts';
import type { NuncioError } from '../protocol/errors.ts';
import type { Content, Envelope, Intent, Message, Reply } from '../protocol/wire.ts';
import type { Document } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import type { Gate } from './gate.ts';
import type { Attempt, Operation, Outcome, Steps } from './operation.ts';
import { isLocal, type Principal, STRANGER } from './principal.ts';
import { auditedDocuments, standingOf } from './standing.ts';

/** A message for this node, from a peer or from a local asker. */
export interface Received<Of extends Intent = Intent> {
  message: Message<Of>;
  publicKey?: string | undefined;
  /** Present once the envelope has passed the clock and replay checks, and so must be remembered. */
  accepted?: Envelope<Of> | undefined;
  /** For an explanation without a search: the document that the reply is supposed to draw on, or null for none. */
  drawsOn?: string | null;
}

export interface Served {
  reply: Reply;
  /** In an explanation, the reply that would wait on a card. */
  held?: Content | undefined;
}

/** What a message's steps have come to. */
export interface Answer extends Partial<Served> {
  documents?: Document[];
  /** Who the sender has become through this message. */
  who?: Principal;
}

export type ServedIntent = Exclude<Intent, 'reply'>;
export type Serving<Of extends Intent> = Operation<Received<Of>, Served>;
export type Intents = { [Of in ServedIntent]: Serving<Of> };

export function explainMessage(
  { gate, intents }: { gate: Gate; intents: Intents },
  who: Principal,
  received: Received<ServedIntent>,
): Promise<Outcome<Served>> {
  return gate.explain(who, intents[received.message.intent] as Serving<ServedIntent>, received);
}

export const responseTypeOf = (reply: Reply): string =>
  reply.outcome === 'answered' ? reply.content.type : reply.outcome;

const redactedBodies = new WeakMap<object, object>();

/** As the audit and a card keep it. Redacting is dear, so it is done once for each message. */
export function askedWithoutSecrets(body: { request: string }): object {
  const { request: _request, ...asked } = body;
  if (!redactedBodies.has(body)) redactedBodies.set(body, withoutSecrets(asked));
  return redactedBodies.get(body)!;
}

function askedIn({ body }: Message): unknown {
  if ('profile' in body) return { name: body.profile.name, addresses: body.profile.addresses };
  if ('changes' in body) return body;
  return 'request' in body ? { request: body.request, ...askedWithoutSecrets(body) } : undefined;
}

/** A node that is starting or stopping will be back, and `unavailable` has the asker try again. */
export const errorReply = ({ code, message }: NuncioError): Reply => ({
  outcome: 'error',
  code: code === 'not-running' ? 'unavailable' : code,
  message: message.slice(0, 400),
});

function replyAt(ending: RequestEnding, { card, error }: Attempt, { reply }: Answer): Reply {
  if (error) return errorReply(error);
  if (ending === 'not-found' || ending === 'expired') return { outcome: ending };
  if (ending === 'pending') return { outcome: 'pending', until: card?.deadline ?? 0 };
  return reply ?? { outcome: 'denied', ...(card?.state === 'denied' && card.note && { note: card.note }) };
}

/** How every message ends: it and its reply are one audit record, and its envelope is remembered in that commit. */
export function serving(
  store: Store,
  attempt: Attempt,
  { message, publicKey, accepted }: Partial<Received>,
  answer: Answer,
): Required<Pick<Steps<Served>, 'close' | 'result' | 'entry'>> {
  const sender = (): Principal => (attempt.error ? undefined : answer.who) ?? attempt.who;
  const isBonded = (who: Principal): boolean =>
    who.kind === 'peer' && !['stranger', 'blocked'].includes(standingOf(store, who).level);
  return {
    close() {
      if (accepted) store.seenEnvelopes.remember(accepted);
      if (accepted && isBonded(sender())) store.peers.markSeen(sender().id);
    },
    result: (ending) => ({ reply: replyAt(ending, attempt, answer), held: answer.held }),
    entry(ending) {
      const who = sender();
      // Of a chunk the audit keeps the hash.
      const { attachment: _bytes, ...reply } = replyAt(ending, attempt, answer);
      const { documents = [] } = ending === 'answered' ? answer : {};
      return {
        kind: 'served',
        actor: isLocal(who) ? who.id : isBonded(who) ? 'peer' : STRANGER.id,
        peer: who.kind === 'peer' ? who.id : null,
        publicKey: publicKey ?? null,
        intent: message?.intent ?? 'unread',
        ...auditedDocuments(store, who, documents),
        responseType: responseTypeOf(reply),
        ...(reply.outcome === 'error' && { error: reply.code }),
        asked: message && askedIn(message),
        // The owner's own answers are not redacted, and did not leave.
        left: who.kind === 'owner' ? undefined : reply,
      };
    },
  };
}

/** For a message that is turned away before its intent is looked at. It is recorded like any other. */
export const refusal =
  (store: Store, error: Error): Operation<Partial<Received>, Served> =>
  (attempt, received) => ({
    ...serving(store, attempt, received, {}),
    decide() {
      throw error;
    },
  });
