// Whether a delivery gets its work: its filters, its sender, the caps, and the sender's share of the runs.
import type { Parts } from '../../gate/parts.ts';
import { asNuncioError } from '../../protocol/errors.ts';
import { type Forge, FORGE_LIMITS } from '../../protocol/forges.ts';
import { isBusy } from '../../protocol/runs.ts';
import { type DeliveryView, TRIGGER_LIMITS, type TriggerDefinition } from '../../protocol/triggers.ts';
import type { SignedRequest } from '../../store/delivery-bodies.ts';
import type { Trigger } from '../../store/triggers.ts';
import { realPath } from '../../system/real-path.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import { forgeApi } from '../agents/forge/api.ts';
import { forgeOf, isAt } from '../agents/forge/forges.ts';
import { readVerifiedEvent, type WebhookEvent } from './events.ts';
import { associationOf, isMember, senderFault } from './senders.ts';

type Needs = Pick<Parts, 'store' | 'home'>;

/** `number` is that of the delivery, once it is in the log. Throws where the body is not JSON. */
export function eventOf(
  { store }: Needs,
  { name, definition: { source } }: Trigger,
  request: SignedRequest,
  number = Number.MAX_SAFE_INTEGER,
): WebhookEvent {
  return readVerifiedEvent(source, request, (subject) => {
    const earlier = store.deliveries.lastLabelling(name, subject, number);
    return earlier && unlessFailing(() => readVerifiedEvent(source, earlier).payload);
  });
}

/** The forge that can say what the payload does not, where its answer could admit the sender. */
export function forgeToAsk(
  core: Needs,
  definition: TriggerDefinition,
  event: WebhookEvent,
): Forge | undefined {
  const { workspace } = definition;
  if (!workspace || !event.account || associationOf(event) || senderFault(definition, event, 'collaborator'))
    return undefined;
  const forge = forgeOf(core, realPath(workspace) ?? workspace);
  return forge && forge.kind !== 'bitbucket' && isAt(forge.url, event.repository) ? forge : undefined;
}

/** A delivery that waits is looked at again and again. */
const answers = new Map<string, Promise<boolean>>();

function askForge(core: Needs, forge: Forge, account: string): Promise<boolean> {
  const key = `${forge.url} ${account}`;
  if (!answers.has(key)) {
    answers.set(key, forgeApi(core, forge).isMember(account));
    setTimeout(() => answers.delete(key), FORGE_LIMITS.membershipMs).unref();
  }
  return answers.get(key)!;
}

export async function judgeSender(
  core: Needs,
  definition: TriggerDefinition,
  event: WebhookEvent,
): Promise<string | undefined> {
  const fault = senderFault(definition, event, associationOf(event));
  const forge = fault && forgeToAsk(core, definition, event);
  if (!forge) return fault;
  return askForge(core, forge, event.account!).then(
    (hasRights) => senderFault(definition, event, hasRights ? 'collaborator' : 'none'),
    (error: unknown) => `${fault} The forge could not say: ${asNuncioError(error).message}`,
  );
}

export function capReached(
  { store }: Needs,
  { name, definition }: Trigger,
  { subject, number }: DeliveryView,
  event: WebhookEvent,
): string | undefined {
  if (definition.note !== undefined || store.deliveries.isReplay(number)) return undefined;
  const since = Date.now() - TRIGGER_LIMITS.capWindowMs;
  const { all, ofSubject } = store.deliveries.started(name, subject, since);
  if (ofSubject >= definition.perSubject)
    return `The trigger ${name} has run ${definition.perSubject} times in a day for ${subject}, which is its cap.`;
  if (all >= definition.perDay)
    return `The trigger ${name} has run ${definition.perDay} times in a day, which is its cap.`;
  const share = Math.ceil(definition.perDay * TRIGGER_LIMITS.outsidersShare);
  const isOutsider = definition.from && event.account && !isMember(associationOf(event));
  return isOutsider && definition.agent && store.runs.startedFor(name, event.account!, since) >= share
    ? `The trigger ${name} has run ${share} times in a day for ${event.account}, which is one outsider's cap.`
    : undefined;
}

/** Whether that sender has as many runs at work as one may, from all triggers together. */
export const hasNoRoom = ({ store }: Needs, sender: string): boolean =>
  store.runs.live().filter(({ state, details }) => isBusy(state) && details.sender === sender).length >=
  TRIGGER_LIMITS.runsOfSender;
