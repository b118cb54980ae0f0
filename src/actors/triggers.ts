import { advance } from '../machines/advance.ts';
import { type TriggerEvent, triggerMachine } from '../machines/trigger.ts';
import type { Rule } from '../protocol/rules.ts';
import { TRIGGER_SUBJECT } from '../protocol/terms.ts';
import type { TriggerDefinition } from '../protocol/triggers.ts';
import type { Store } from '../store/store.ts';
import type { Trigger } from '../store/triggers.ts';

/** Enabling is the owner's word for its tool, kept as a rule that a deny still beats. */
function allowTool({ rules, tools }: Store, trigger: string, tool: string): void {
  const kind = 'task.submit';
  const [pattern, subject] = [tools.resolve(tool).name, TRIGGER_SUBJECT + trigger];
  const isSame = (rule: Rule): boolean =>
    rule.kind === kind && rule.pattern === pattern && rule.subject === subject;
  if (rules.current().some(isSame)) return;
  rules.add({ effect: 'allow', kind, pattern, subject, expires: null, overrides: [] }, 'owner');
}

/** Saves the trigger as the event leaves it. `checkRun` throws where its agent could not be started. */
export function moveTrigger(
  store: Store,
  trigger: Trigger,
  event: TriggerEvent,
  checkRun: (definition: TriggerDefinition) => void,
): Trigger {
  const { name, definition } = trigger;
  const state = advance(triggerMachine, trigger.state, event, {
    'prepare its work': () =>
      definition.tool ? allowTool(store, name, definition.tool) : checkRun(definition),
  });
  return store.triggers.save({ ...trigger, state: state ?? trigger.state });
}
