import type { Operation } from '../../gate/operation.ts';
import { STRANGER, triggerNamed } from '../../gate/principal.ts';
import { TRIGGER_LIMITS, type DeliveryOutcome } from '../../protocol/triggers.ts';
import { hashOfBody, type SignedRequest } from '../../store/delivery-bodies.ts';
import type { Trigger } from '../../store/triggers.ts';
import { whenThereIsTime } from '../../system/slices.ts';
import { eventOf, forgeToAsk } from './admission.ts';
import { deliveryIdOf, isPing, parseAhead, type WebhookEvent } from './events.ts';
import { mismatchOf } from './filters.ts';
import { associationOf, senderFault } from './senders.ts';
import { secretsFor, signatureFault } from './signatures.ts';
import { type Triggering, workOnDeliveries } from './work.ts';

interface Answer {
  status: number;
  outcome: string;
}

const NO_TRIGGER: Answer = { status: 404, outcome: 'not-found' };

export interface Assessment {
  outcome: DeliveryOutcome;
  reason: string;
  event?: WebhookEvent;
}

/** What a request whose signature holds comes to, were it new. It waits for nothing, since the sender does not. */
export function assessVerified(
  core: Triggering,
  trigger: Trigger,
  request: SignedRequest,
  number?: number,
): Assessment {
  const { state, definition } = trigger;
  let event: WebhookEvent;
  try {
    event = eventOf(core, trigger, request, number);
  } catch {
    return { outcome: 'unreadable', reason: 'Its body is not JSON.' };
  }
  if (isPing(event))
    return { outcome: 'connected', reason: 'A ping: the address and the secret are right.', event };
  const mismatch = mismatchOf(definition, event);
  if (mismatch) return { outcome: 'no-match', reason: mismatch, event };
  const fault = senderFault(definition, event, associationOf(event));
  if (fault && !forgeToAsk(core, definition, event)) return { outcome: 'no-match', reason: fault, event };
  if (state !== 'active') return { outcome: 'inactive', reason: `The trigger's state is ${state}.`, event };
  const reason = fault ? `It matches, if the forge knows ${event.account} as a member.` : 'It matches.';
  return { outcome: 'waiting', reason, event };
}

/** Only a delivery that was earned keeps its body. Returns its number. */
export function logDelivery(
  { store }: Triggering,
  trigger: Trigger,
  request: SignedRequest,
  { outcome, reason, event }: Assessment,
): number {
  const id = deliveryIdOf(trigger.definition.source, request);
  const delivery = {
    id,
    trigger: trigger.name,
    event: event?.event ?? null,
    subject: event?.subject ?? null,
    outcome,
    reason,
  };
  return store.deliveries.add(
    delivery,
    outcome === 'rejected' || outcome === 'duplicate' ? undefined : request,
  );
}

/** Standard Webhooks sign the id, which so tells messages apart. GitHub and Bitbucket sign only the body. */
export function keysOf({ definition }: Trigger, request: SignedRequest): string[] {
  if (definition.source === 'standard') return [`id ${request.headers['webhook-id']}`];
  const id = deliveryIdOf(definition.source, request);
  return [`body ${hashOfBody(request.body)}`, ...(id ? [`id ${id}`] : [])];
}

/** A pause refuses no delivery, since a sender may never try again. It holds up the work. */
const delivery =
  (
    core: Triggering,
  ): Operation<{ known: Trigger; request: SignedRequest; fault: string | undefined }, Answer> =>
  (attempt, { known, request, fault }) => {
    const { deliveries, triggers } = core.store;
    const { name, definition } = known;
    let assessed: Assessment | undefined = fault ? { outcome: 'rejected', reason: fault } : undefined;
    let answer: Answer = { status: 401, outcome: 'rejected' };
    return {
      decide: () =>
        fault
          ? { verdict: 'deny', rules: ['limit:bad-signature'] }
          : { verdict: 'allow', rules: ['default:trigger'] },
      act() {
        const trigger = triggers.get(name);
        if (!trigger) return void (answer = NO_TRIGGER);
        const keys = keysOf(trigger, request);
        const asNew = assessVerified(core, trigger, request);
        if (deliveries.remembers(name, keys)) {
          attempt.decision = { verdict: 'deny', rules: ['limit:replay'] };
          const reason = `Its id ${definition.source === 'standard' ? '' : 'or its body '}has come before.`;
          assessed = { ...asNew, outcome: 'duplicate', reason };
          return void (answer = {
            status: 202,
            outcome: asNew.outcome === 'connected' ? 'connected' : 'duplicate',
          });
        }
        if (asNew.outcome === 'waiting' && deliveries.waiting().length >= TRIGGER_LIMITS.waitingDeliveries)
          return void (answer = { status: 503, outcome: 'busy' });
        // One that came too early may be sent again once the trigger is enabled.
        if (asNew.outcome !== 'inactive') deliveries.remember(name, keys);
        assessed = asNew;
        answer = {
          status: asNew.outcome === 'unreadable' ? 400 : 202,
          outcome: asNew.outcome === 'waiting' ? 'accepted' : asNew.outcome,
        };
      },
      close: () => assessed && triggers.get(name) && logDelivery(core, known, request, assessed),
      result: () => answer,
      entry() {
        if (!assessed) return undefined;
        const entry = { kind: 'served', intent: 'webhook', responseType: assessed.outcome } as const;
        if (attempt.decision.verdict === 'allow')
          return { ...entry, asked: { trigger: name, id: deliveryIdOf(definition.source, request) } };
        return {
          ...entry,
          actor: STRANGER.id,
          error: fault ? 'bad-signature' : 'replay',
          asked: { trigger: name },
        };
      },
    };
  };

/** The signature comes first, and the delivery is on disk before this resolves. */
export async function receiveDelivery(
  core: Triggering,
  { name, headers }: { name: string; headers: Record<string, string> },
  body: Buffer,
): Promise<Answer> {
  const request = { headers, body };
  const known = core.store.triggers.get(name);
  if (!known) {
    core.floods.count(null, 'not-found', 1);
    return NO_TRIGGER;
  }
  const secrets = await secretsFor(core, known);
  const fault = await whenThereIsTime(() =>
    signatureFault(known.definition.source, secrets, request, Date.now()),
  );
  if (!fault) await Promise.all([parseAhead(request), core.store.deliveries.bodies.putAhead(body)]);
  const { result, error } = await core.gate.run(fault ? STRANGER : triggerNamed(name), delivery(core), {
    known,
    request,
    fault,
  });
  if (error) throw error;
  if (result.outcome === 'accepted') workOnDeliveries(core);
  return result;
}
