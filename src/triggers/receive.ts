import { hash } from 'node:crypto';
import type { Core } from '../actors/core.ts';
import { STRANGER } from '../actors/standing.ts';
import { TRIGGER_SUBJECT } from '../protocol/rules.ts';
import { TRIGGER_LIMITS, type DeliveryOutcome } from '../protocol/triggers.ts';
import type { SignedRequest } from '../store/deliveries.ts';
import type { Trigger } from '../store/triggers.ts';
import { deliveryIdOf, isPing, readVerifiedEvent, type WebhookEvent } from './events.ts';
import { mismatchOf } from './filters.ts';
import { secretsFor } from './secrets.ts';
import { signatureFault } from './signatures.ts';
import { workOnDeliveries } from './work.ts';

interface Answer {
  status: number;
  outcome: string;
}

const STATUSES: Partial<Record<DeliveryOutcome, number>> = { unreadable: 400 };

export interface Assessment {
  outcome: DeliveryOutcome;
  reason: string;
  event?: WebhookEvent;
}

/** What a request whose signature holds comes to, were it new. */
export function assessVerified({ state, definition }: Trigger, request: SignedRequest): Assessment {
  let event: WebhookEvent;
  try {
    event = readVerifiedEvent(definition.source, request);
  } catch {
    return { outcome: 'unreadable', reason: 'Its body is not JSON.' };
  }
  if (isPing(event))
    return { outcome: 'connected', reason: 'A ping: the address and the secret are right.', event };
  const mismatch = mismatchOf(definition, event);
  if (mismatch) return { outcome: 'no-match', reason: mismatch, event };
  if (state !== 'active') return { outcome: 'inactive', reason: `The trigger's state is ${state}.`, event };
  return { outcome: 'waiting', reason: 'It matches.', event };
}

export function logDelivery(
  core: Core,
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
  const isEarned = outcome !== 'rejected' && outcome !== 'duplicate';
  const entry = {
    kind: 'served',
    intent: 'webhook',
    responseType: outcome,
    asked: { trigger: trigger.name },
  } as const;
  if (isEarned)
    core.store.audit.append({
      ...entry,
      actor: TRIGGER_SUBJECT + trigger.name,
      decision: 'allow',
      asked: { ...entry.asked, id },
    });
  else
    core.floods.record({
      ...entry,
      actor: STRANGER,
      decision: 'deny',
      error: outcome === 'rejected' ? 'bad-signature' : 'replay',
    });
  return core.store.deliveries.add(delivery, isEarned ? request : undefined);
}

/** Standard Webhooks sign the id, which so tells messages apart. GitHub and Bitbucket sign only the body. */
export function keysOf({ definition }: Trigger, request: SignedRequest): string[] {
  if (definition.source === 'standard') return [`id ${request.headers['webhook-id']}`];
  const id = deliveryIdOf(definition.source, request);
  return [`body ${hash('sha256', request.body, 'base64url')}`, ...(id ? [`id ${id}`] : [])];
}

function acceptVerified(core: Core, trigger: Trigger, request: SignedRequest): Answer {
  const { deliveries } = core.store;
  const keys = keysOf(trigger, request);
  const assessed = assessVerified(trigger, request);
  if (deliveries.remembers(trigger.name, keys)) {
    logDelivery(core, trigger, request, {
      ...assessed,
      outcome: 'duplicate',
      reason: `Its id ${trigger.definition.source === 'standard' ? '' : 'or its body '}has come before.`,
    });
    return { status: 202, outcome: assessed.outcome === 'connected' ? 'connected' : 'duplicate' };
  }
  if (assessed.outcome === 'waiting' && deliveries.waiting().length >= TRIGGER_LIMITS.waitingDeliveries)
    return { status: 503, outcome: 'busy' };
  // One that came too early may be sent again once the trigger is enabled.
  if (assessed.outcome !== 'inactive') deliveries.remember(trigger.name, keys);
  logDelivery(core, trigger, request, assessed);
  return {
    status: STATUSES[assessed.outcome] ?? 202,
    outcome: assessed.outcome === 'waiting' ? 'accepted' : assessed.outcome,
  };
}

/** The signature comes first, and the delivery is on disk before this resolves. */
export async function receiveDelivery(
  core: Core,
  { name, headers }: { name: string; headers: Record<string, string> },
  body: Buffer,
): Promise<Answer> {
  const { triggers, database } = core.store;
  const request = { headers, body };
  const known = triggers.get(name);
  const fault =
    known && signatureFault(known.definition.source, await secretsFor(core, known), request, Date.now());
  const answer = await database.together((): Answer => {
    const trigger = known && triggers.get(name);
    if (!trigger) core.floods.count(null, 'not-found', 1);
    if (!trigger) return { status: 404, outcome: 'not-found' };
    if (!fault) return acceptVerified(core, trigger, request);
    logDelivery(core, trigger, request, { outcome: 'rejected', reason: fault });
    return { status: 401, outcome: 'rejected' };
  });
  if (answer.outcome === 'accepted') workOnDeliveries(core);
  return answer;
}
