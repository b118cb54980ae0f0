import type { JSX } from 'preact';
import type { Arguments } from '../../../protocol/catalog/catalog.ts';
import type { TriggerView } from '../../../protocol/catalog/triggers.ts';
import type { TriggerDefinition } from '../../../protocol/triggers.ts';
import { type Field, useFieldsOf } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { choiceOf, requireNewName, useAgentChoices, useWorkspaceChoices } from './agents-choices.ts';

type Fields = Record<string, Field>;
type Source = TriggerDefinition['source'];

export const SOURCES = {
  github: 'GitHub, Gitea or Forgejo',
  bitbucket: 'Bitbucket',
  standard: 'Standard Webhooks',
};

export const FILTERS = {
  event: { label: 'Events' },
  repository: { label: 'Repositories', help: 'Such as acme/shop.' },
  branch: { label: 'Branches', help: 'Of a pull request, its target. * is any text.' },
  label: { label: 'Labels', help: 'It fires when one is added, and on new work that has one.' },
  from: {
    label: 'Senders',
    help: 'members, anyone or @ACCOUNT. If empty, members start a run, and anyone the rest.',
  },
  action: { label: 'Actions', help: 'Such as opened or deleted.' },
  where: { label: 'Fields of the payload', help: 'Such as comment.body=/fix* or pull_request.draft!=true.' },
  ignoreSender: { label: 'Senders to ignore', help: "An account's name." },
} satisfies Fields;

/** For each source: the filters that most of its triggers want, an event, and a field of its payload. */
const USUAL: Record<Source, { filters: string[]; event: string; field: string }> = {
  github: { filters: ['event', 'label'], event: 'push or pull_request.opened', field: 'pull_request.title' },
  bitbucket: {
    filters: ['event', 'branch', 'from'],
    event: 'pullrequest:created',
    field: 'pullrequest.title',
  },
  standard: { filters: ['event'], event: 'invoice.paid', field: 'data.id' },
};

const WORKS = { note: 'Leave me a note', tool: 'Call a tool', agent: 'Start an agent' };
const GUARDS = { cards: 'Cards', sandbox: "The sandbox, if it is the workspace's guard too" };
const CAPS: Fields = {
  perSubject: { label: 'Most in a day for one subject', help: 'A pull request, issue or branch.' },
  perDay: { label: 'Most in a day', help: '' },
};

interface Props {
  trigger?: TriggerView;
  others?: TriggerView[];
  onDone: (name: string) => void;
}

const isBlank = (value: unknown): boolean =>
  value === '' || value === false || (Array.isArray(value) && value.length === 0);

export function TriggerForm({ trigger, others = [], onDone }: Props): JSX.Element | null {
  const [agents, workspaces] = [useAgentChoices(), useWorkspaceChoices()];
  const tools = useCall('tools.list', {}, { isLive: false }).data?.tools.map(({ name }) => name);
  const described = useFieldsOf('triggers.add');
  if (!agents || !workspaces || !tools || !described) return null;
  const stored: Partial<TriggerDefinition> = trigger?.definition ?? {};
  const storedWork = stored.agent ? 'agent' : stored.tool ? 'tool' : 'note';
  const storedOf = (name: string): unknown =>
    stored[name as keyof TriggerDefinition] ?? described[name]?.initial;

  function fieldsFor(typed: Record<string, string>): Fields {
    const { source = stored.source ?? 'github', work = storedWork, more } = typed;
    const usual = USUAL[source as Source];
    const help = `{{${usual.field}}} stands for that field of the payload.`;
    const ofWork: Record<string, Fields> = {
      note: { note: { isRequired: true, help } },
      tool: {
        tool: choiceOf(tools!, stored.tool),
        input: { label: 'Its input, as JSON', help: `In a string, ${help}` },
      },
      agent: {
        agent: choiceOf(agents!, stored.agent),
        workspace: choiceOf(workspaces!, stored.workspace),
        prompt: { isRequired: true, help: `${help} It is marked as untrusted.` },
      },
    };
    const optional: Fields = {
      ...FILTERS,
      event: { ...FILTERS.event, help: `Such as ${usual.event}. If empty, every event.` },
      ...(work !== 'note' && CAPS),
      ...(work === 'agent' && {
        guard: {
          initial: stored.guard ?? 'cards',
          choices: Object.entries(GUARDS),
          help: "An outsider's text drives its runs.",
        },
        local: { label: 'Start from my checkout', help: 'And not from the forge.' },
      }),
    };
    // Whatever has a value stays in view, so a save loses nothing unseen.
    const isInView = (name: string): boolean =>
      usual.filters.includes(name) || Boolean(typed[name]) || storedOf(name) !== described![name]?.initial;
    const all: Fields = {
      name: { autofocus: true },
      source: { initial: stored.source ?? 'github', choices: Object.entries(SOURCES), help: '' },
      work: { label: 'What it does', initial: storedWork, choices: Object.entries(WORKS) },
      ...ofWork[work],
      ...Object.fromEntries(Object.entries(optional).filter(([name]) => more || isInView(name))),
      more: { label: 'Show every filter and limit', type: 'checkbox' },
    };
    return Object.fromEntries(
      Object.entries(all).map(([name, field]) => [name, { initial: storedOf(name), ...field }]),
    );
  }

  const save = async (input: Arguments<'triggers.add'>): Promise<void> => {
    requireNewName(input.name, others);
    const given = Object.entries(input).filter(([name, value]) => name in described && !isBlank(value));
    await call('triggers.add', Object.fromEntries(given) as typeof input);
    onDone(input.name);
  };
  const fixed = trigger && {
    name: trigger.name,
    replace: true,
    ...(trigger.hasSecret && { source: trigger.definition.source }),
  };
  return (
    <Form
      method="triggers.add"
      submit={trigger ? 'Save' : 'Save the draft'}
      fixed={fixed ?? {}}
      fields={fieldsFor}
      onSubmit={save}
    >
      {(input) =>
        trigger && (
          <p class="muted">
            Its secret, its rules and its state stay.
            {(input as { work?: string }).work !== storedWork &&
              ' What it did before is dropped, with the settings for that.'}
          </p>
        )
      }
    </Form>
  );
}
