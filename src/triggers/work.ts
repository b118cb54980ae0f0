import { hash } from 'node:crypto';
import type { Core } from '../actors/core.ts';
import { runTool } from '../actors/run-tool.ts';
import { startRun } from '../harness/runs/start-run.ts';
import { asNuncioError, NuncioError, type ErrorCode } from '../protocol/errors.ts';
import { TRIGGER_SUBJECT } from '../protocol/rules.ts';
import { TRIGGER_LIMITS, type DeliveryView, type TriggerDefinition } from '../protocol/triggers.ts';
import type { Trigger } from '../store/triggers.ts';
import { readVerifiedEvent, type WebhookEvent } from './events.ts';
import { mismatchOf } from './filters.ts';
import { fillJson, fillPrompt, fillText } from './templates.ts';

/** The delivery stays waiting, and is tried again. */
const PASSING: ReadonlySet<ErrorCode> = new Set(['busy', 'paused', 'unavailable', 'not-running']);

/** The note, the tool's input or the prompt. */
export function plannedWork(
  { note, tool, input = '{}', prompt }: TriggerDefinition,
  event: WebhookEvent,
): string {
  if (note !== undefined) return fillText(note, event).slice(0, TRIGGER_LIMITS.noteCharacters);
  return tool === undefined ? fillPrompt(prompt!, event) : JSON.stringify(fillJson(input, event));
}

function leaveNote({ approvals }: Core, { trigger, number }: DeliveryView, text: string): void {
  approvals.raise({
    kind: 'notice',
    asker: TRIGGER_SUBJECT + trigger,
    summary: text.replaceAll(/\s+/g, ' ').slice(0, 300),
    call: { method: 'notice', input: { trigger, delivery: number } },
    reason: `From the trigger ${trigger}. It holds an outsider's text.`,
    shows: /\n|.{300}/.test(text) ? [{ title: 'Note', text }] : [],
    fingerprint: '',
  });
}

function capReached(
  { store }: Core,
  { name, definition }: Trigger,
  { subject, number }: DeliveryView,
): string | undefined {
  if (definition.note !== undefined || store.deliveries.isReplay(number)) return undefined;
  const { all, ofSubject } = store.deliveries.started(name, subject, Date.now() - TRIGGER_LIMITS.capWindowMs);
  if (ofSubject >= definition.perSubject)
    return `The trigger ${name} has run ${definition.perSubject} times in a day for ${subject}, which is its cap.`;
  return all >= definition.perDay
    ? `The trigger ${name} has run ${definition.perDay} times in a day, which is its cap.`
    : undefined;
}

function holdBack({ store, approvals }: Core, { number }: DeliveryView, why: string): void {
  store.database.transaction(() => {
    store.deliveries.settle(number, 'capped', why);
    approvals.notify(
      why,
      'This stops loops. Later events are only logged: see "nuncio triggers deliveries", and "nuncio triggers replay".',
    );
  });
}

/** Nothing, while its card waits. A tool has no outside effect, so after a crash it may simply run again. */
async function callTool(
  core: Core,
  delivery: DeliveryView,
  tool: string,
  input: unknown,
): Promise<string | undefined> {
  const asker = TRIGGER_SUBJECT + delivery.trigger;
  // Each try is the same request, so a later one collects the owner's answer.
  const request = hash('sha256', `${delivery.number} ${delivery.time}`).slice(0, 16);
  const card = core.store.requests.get(asker, request)?.card;
  if (card && core.approvals.get(card)?.state === 'pending') return undefined;
  const { reply, card: raised } = await runTool(core, asker, tool, input, request);
  if (reply.outcome === 'pending') {
    core.store.deliveries.settle(delivery.number, 'waiting', `It waits for you as card ${raised}.`);
    return undefined;
  }
  if (reply.outcome === 'answered' && 'output' in reply.content)
    return `${tool}: ${JSON.stringify(reply.content.output)}`;
  throw reply.outcome === 'error'
    ? new NuncioError(reply.code, reply.message)
    : new NuncioError('denied', `The call of ${tool} came to: ${reply.outcome}.`);
}

/** A note or a run is made in the same commit that marks the delivery, so neither can happen twice. */
async function perform(core: Core, delivery: DeliveryView): Promise<void> {
  const { triggers, deliveries, database } = core.store;
  const trigger = triggers.get(delivery.trigger);
  if (trigger?.state !== 'active')
    return deliveries.settle(
      delivery.number,
      'inactive',
      'The trigger stopped being active before its turn.',
    );
  const { definition, name } = trigger;
  const event = readVerifiedEvent(definition.source, deliveries.requestOf(delivery.number)!);
  const mismatch = mismatchOf(definition, event);
  if (mismatch) return deliveries.settle(delivery.number, 'no-match', mismatch);
  const cap = capReached(core, trigger, delivery);
  if (cap) return holdBack(core, delivery, cap);
  const planned = plannedWork(definition, event);
  const text =
    definition.tool === undefined
      ? planned
      : await callTool(core, delivery, definition.tool, JSON.parse(planned));
  if (text === undefined) return;
  database.transaction(() => {
    if (definition.agent === undefined) {
      leaveNote(core, delivery, text);
      return deliveries.settle(
        delivery.number,
        'ran',
        definition.tool ? `It called ${definition.tool}.` : 'It left a note.',
      );
    }
    const run = startRun(core, {
      agent: definition.agent,
      workspace: definition.workspace!,
      prompt: text,
      author: TRIGGER_SUBJECT + name,
      triggerName: name,
    });
    deliveries.settle(delivery.number, 'ran', `It started run ${run.id}.`, run.id);
  });
}

/** Returns whether any delivery still waits. One trigger that must wait holds up no other. */
async function performWaiting(core: Core): Promise<boolean> {
  const { deliveries, facts } = core.store;
  const stalled = new Set<string>();
  for (const delivery of deliveries.waiting()) {
    if (!core.running || facts.get('isPaused')) return true;
    if (stalled.has(delivery.trigger)) continue;
    try {
      await perform(core, delivery);
    } catch (thrown) {
      const { code, message } = asNuncioError(thrown);
      if (PASSING.has(code)) stalled.add(delivery.trigger);
      else if (code === 'too-many-cards')
        holdBack(core, delivery, `The trigger ${delivery.trigger} has as many notes waiting as it may.`);
      else fail(core, delivery, message);
    }
  }
  return deliveries.waiting().length > 0;
}

function fail({ store, approvals }: Core, { number, trigger }: DeliveryView, why: string): void {
  store.deliveries.settle(number, 'failed', why);
  approvals.notify(`The trigger ${trigger} could not do its work.`, why);
}

export function workOnDeliveries(core: Core): void {
  core.errands.add('deliveries', () => performWaiting(core));
}

/** A run that a crash caught before its prompt was sent has done nothing, so its delivery gets its turn again. */
export function takeBackUnstartedRuns({ store }: Core): void {
  store.database.transaction(() => {
    for (const { number, run } of store.deliveries.withUnstartedRun()) {
      store.runs.remove(run!);
      store.deliveries.settle(number, 'waiting', 'It matches.');
    }
  });
}
