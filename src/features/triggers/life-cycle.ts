import type { Parts } from '../../gate/parts.ts';
import { advance } from '../../machines/advance.ts';
import { triggerMachine, type TriggerEvent } from '../../machines/trigger.ts';
import type { TriggerView } from '../../protocol/catalog/triggers.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { parseJson } from '../../protocol/parse.ts';
import { TRIGGER_SUBJECT } from '../../protocol/rules.ts';
import type { TriggerDefinition } from '../../protocol/triggers.ts';
import type { Trigger } from '../../store/triggers.ts';
import { agentNamed } from '../agents/presets.ts';
import { registeredWorkspace } from '../agents/workspaces.ts';

type Needs = Pick<Parts, 'store' | 'home' | 'documents'>;

export function checkDefinition({ note, tool, input, agent, workspace, prompt }: TriggerDefinition): void {
  const wrong = (message: string): NuncioError => new NuncioError('invalid-input', message);
  if ([note, tool, agent].filter((work) => work !== undefined).length !== 1)
    throw wrong('Give one of --note, --tool and --agent.');
  if ([workspace, prompt].some((part) => (part === undefined) !== (agent === undefined)))
    throw wrong('--agent, --workspace and --prompt go together.');
  if (input !== undefined && tool === undefined) throw wrong('--input goes with --tool.');
  if (input !== undefined) parseJson(input, 'invalid-input');
}

export function moveTrigger({ store }: Needs, trigger: Trigger, event: TriggerEvent): Trigger {
  return store.triggers.save({
    ...trigger,
    state: advance(triggerMachine, trigger.state, event) ?? trigger.state,
  });
}

/** Checks that its work can be done. Enabling is the owner's word for its tool, kept as a rule that a deny still beats. */
export function prepareWork(core: Needs, { name, definition: { tool, agent, workspace } }: Trigger): void {
  const { rules, tools } = core.store;
  if (agent) agentNamed(core, agent);
  if (workspace) registeredWorkspace(core, workspace);
  if (!tool) return;
  const rule = {
    effect: 'allow',
    kind: 'task.submit',
    pattern: tools.resolve(tool).name,
    subject: TRIGGER_SUBJECT + name,
  } as const;
  const isThere = rules
    .current()
    .some(
      ({ kind, pattern, subject }) =>
        kind === rule.kind && pattern === rule.pattern && subject === rule.subject,
    );
  if (!isThere) rules.add({ ...rule, expires: null, overrides: [] }, 'owner');
}

export function viewOfTrigger(
  { store }: Needs,
  { name, state, definition, secretSetAt }: Trigger,
): TriggerView {
  const isListening = store.settings.get('webhooks.listen') !== '';
  const publicUrl = store.settings.get('webhooks.publicUrl').replace(/\/+$/, '');
  const base = publicUrl || (isListening && store.facts.get('webhookUrl'));
  const steps = [
    !isListening && 'Turn the listener on: nuncio config set webhooks.listen 127.0.0.1:4748',
    !publicUrl &&
      'For a sender on the internet, expose the listener and name its address: nuncio config set webhooks.publicUrl https://…',
    secretSetAt === null &&
      `Give the sender the payload URL and a long random secret, and set the same here: nuncio triggers secret ${name}`,
    (state === 'draft' || state === 'paused') && `Enable it: nuncio triggers enable ${name}`,
  ];
  return {
    name,
    state,
    definition,
    hasSecret: secretSetAt !== null,
    url: base ? `${base}/${name}` : null,
    steps: steps.filter((step) => step !== false),
  };
}
