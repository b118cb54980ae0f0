import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Arguments } from '../../../protocol/catalog/catalog.ts';
import type { RuleKind } from '../../../protocol/rules.ts';
import { GROUPS } from '../../../protocol/starter-rules.ts';
import { inWords } from '../../../protocol/words.ts';
import { Action } from '../components/actions.tsx';
import { ChangePreview } from '../components/change-preview.tsx';
import type { Choice, Field } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { Dialog, Section } from '../components/layout.tsx';
import { call, useCall } from '../lib/rpc.ts';

type Input = Arguments<'rules.add'>;

const PLACE: Field = { label: 'Document or folder', help: 'A path in the vault. A dot is all of it.' };
const FILES: Field = {
  label: 'Files',
  placeholder: 'docs/**',
  help: 'Relative to the workspace, or from / or ~.',
};
const HOST: Field = {
  label: 'Host',
  placeholder: 'docs.python.org',
  help: '*.example.com covers the names under it.',
};

/** What each kind of rule names. The others are about everything. */
const PEERS_KINDS: Partial<Record<RuleKind, Field | undefined>> = {
  read: PLACE,
  'metadata.read': PLACE,
  'summary.read': PLACE,
  'snippet.read': PLACE,
  'file.read': PLACE,
  budget: PLACE,
  'task.submit': { label: 'Tool', help: 'Its name. A dot is every tool.' },
  'owner.ask': undefined,
  'bond.request': undefined,
  'state.sync': undefined,
};

const AGENTS_KINDS: Partial<Record<RuleKind, Field>> = {
  command: { label: 'Command', placeholder: 'git push', help: 'Its first words. Any others may follow.' },
  group: { label: 'Group', choices: Object.keys(GROUPS) },
  path: FILES,
  'read-path': FILES,
  tool: { label: 'Tool', placeholder: 'WebSearch', help: 'Its name. A star stands for any letters.' },
  fetch: HOST,
  connect: HOST,
  question: { label: 'Peer to ask', help: 'A name. A star is every peer.' },
};

const KINDS: Choice[] = [
  ...Object.keys(PEERS_KINDS).map((kind): Choice => [
    kind,
    `Peers: ${inWords(kind === 'read' || kind === 'budget' ? `rule:${kind}` : kind)}`,
  ]),
  ...Object.keys(AGENTS_KINDS).map((kind): Choice => [kind, `Agents: ${inWords(`rule:${kind}`)}`]),
];

const EFFECTS: Choice[] = [
  ['deny', 'Refuse it'],
  ['ask', 'Ask me each time'],
  ['allow', 'Allow it'],
];

const DURATIONS: Choice[] = [
  ['', 'Until I remove it'],
  ['1h', 'An hour'],
  ['1d', 'A day'],
  ['7d', 'A week'],
  ['30d', '30 days'],
];

export function NewRule(): JSX.Element {
  const peers = useCall('peers.list', {}).data?.peers ?? [];
  const triggers = useCall('triggers.list', {}).data?.triggers ?? [];
  const [input, setInput] = useState<Input>();
  const close = (): void => setInput(undefined);
  const who = (everyone: string, others: Choice[]): Field => ({
    label: 'For',
    initial: '',
    choices: [['', everyone], ...others],
  });
  const fields = ({ kind = 'read', group = '' }): Record<string, Field> => {
    const forAgents = AGENTS_KINDS[kind as RuleKind];
    const pattern = forAgents ?? PEERS_KINDS[kind as RuleKind];
    return {
      kind: { label: 'About', initial: 'read', choices: KINDS },
      // A name of its own, so that a path typed earlier does not pass for the choice.
      ...(kind === 'group'
        ? { group: { ...pattern, isRequired: true, help: GROUPS[group as keyof typeof GROUPS] } }
        : pattern && { pattern: { ...pattern, isRequired: true } }),
      ...(forAgents
        ? {
            trigger: who(
              'Your agents',
              triggers.map(({ name }) => [name, `Runs of the trigger ${name}`]),
            ),
          }
        : {
            peer: who('Every peer', [
              ...peers.map(({ id, name }): Choice => [id, name]),
              ['agent', 'Your agents'],
            ]),
          }),
      effect: { label: 'What happens', initial: 'deny', choices: EFFECTS },
      for: { label: 'How long', initial: '', choices: DURATIONS },
    };
  };
  /** Tried first, so that an error stands beside its field. */
  const preview = async ({
    group,
    pattern = group ?? '.',
    ...rest
  }: Record<string, string>): Promise<void> => {
    const given = { ...rest, pattern } as Input;
    await call('review.change', { change: { method: 'rules.add', input: given } });
    setInput(given);
  };
  return (
    <Section title="Add a rule">
      <Form submit="See what it changes" fields={fields} onSubmit={preview} />
      {input && (
        <Dialog title="Before you save" onClose={close}>
          <ChangePreview change={{ method: 'rules.add', input }} />
          <div class="row">
            <Action tone="primary" onAct={() => call('rules.add', input).then(close)}>
              Save the rule
            </Action>
          </div>
        </Dialog>
      )}
    </Section>
  );
}
