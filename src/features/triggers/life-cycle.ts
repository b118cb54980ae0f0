import { moveTrigger } from '../../actors/triggers.ts';
import type { Parts } from '../../gate/parts.ts';
import type { TriggerEvent } from '../../machines/trigger.ts';
import type { TriggerView } from '../../protocol/catalog/triggers.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { parseJson } from '../../protocol/parse.ts';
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

export function move(core: Needs, trigger: Trigger, event: TriggerEvent): { trigger: TriggerView } {
  const moved = moveTrigger(core.store, trigger, event, ({ agent, workspace }) => {
    if (agent) agentNamed(core, agent);
    if (workspace) registeredWorkspace(core, workspace);
  });
  return { trigger: viewOfTrigger(core, moved) };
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
