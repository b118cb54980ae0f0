import type { JSX } from 'preact';
import type { Output } from '../../../../protocol/catalog/catalog.ts';
import type { Trace } from '../../../../protocol/catalog/review.ts';
import { LEVELS, OPERATIONS } from '../../../../protocol/terms.ts';
import { inWords } from '../../../../protocol/words.ts';
import { type Choice, type Field, optionsOf } from '../../components/fields.tsx';
import { Form } from '../../components/form.tsx';
import { call, useCall } from '../../lib/rpc.ts';

type Requests = Output<'review.latest'>['requests'];
type Peers = Output<'peers.list'>['peers'];

const COMMAND = 'command';
const ASKERS = ['friend', ...LEVELS.filter((level) => level !== 'friend'), 'agent'];
const ASKER_NOUNS: Record<string, string> = { trusted: 'trusted peer', blocked: 'blocked peer' };

export const wentThrough = ({ outcome }: Requests[0]): boolean =>
  outcome === 'answered' || outcome === 'allowed';

function Picker(props: {
  label: string;
  name: string;
  value: string | null;
  groups: Record<string, Choice[]>;
}): JSX.Element {
  const { label, name, value } = props;
  const groups = Object.entries(props.groups).filter(([, choices]) => choices.length > 0);
  return (
    <label class="field">
      {label}
      <select
        value={value ?? ''}
        onChange={({ currentTarget }) => (location.hash = `#/policy?${name}=${currentTarget.value}`)}
      >
        <option value="">{groups.length > 0 ? 'Choose' : 'None yet'}</option>
        {groups.map(([title, choices]) => (
          <optgroup key={title} label={title}>
            {optionsOf(choices)}
          </optgroup>
        ))}
      </select>
    </label>
  );
}

function traceOf({ who, operation, text, cwd, path, question }: Record<string, string>): Promise<Trace> {
  if (operation === COMMAND) return call('review.command', { text: text!, cwd: cwd! });
  const [kind, value] = who!.split(' ');
  return call('review.request', { operation, [kind!]: value, path, question } as never);
}

function MadeUpRequest({ peers, onTrace }: { peers: Peers; onTrace: (trace: Trace) => void }): JSX.Element {
  const workspaces = useCall('workspaces.list', {}).data?.workspaces ?? [];
  const askers: Choice[] = [
    ...peers.map(({ id, name }): Choice => [`peer ${id}`, name]),
    ...ASKERS.map((level): Choice => [`level ${level}`, `any ${ASKER_NOUNS[level] ?? level}`]),
  ];
  const fields = ({ operation = 'summary.read' }): Record<string, Field> => ({
    operation: {
      label: 'What for',
      initial: 'summary.read',
      choices: [...OPERATIONS.map((each): Choice => [each, inWords(each)]), [COMMAND, "an agent's command"]],
    },
    ...(operation === COMMAND
      ? {
          text: { label: 'Command', isRequired: true, placeholder: 'git push' },
          cwd: { label: 'In the folder', isRequired: true, initial: workspaces[0]?.path },
        }
      : {
          who: { label: 'Who asks', choices: askers, initial: askers[0]![0] },
          path: { label: operation === 'task.submit' ? 'Tool' : 'Document' },
          ...(['summary.read', 'snippet.read'].includes(operation) && { question: {} }),
        }),
  });
  return (
    <Form submit="Find out" isInline fields={fields} onSubmit={(values) => traceOf(values).then(onTrace)} />
  );
}

interface Props {
  requests: Requests;
  peers: Peers;
  record: string | null;
  peer: string | null;
  onTrace: (trace: Trace) => void;
}

/** What an owner comes to this page to ask. */
export function Questions({ requests, peers, record, peer, onTrace }: Props): JSX.Element {
  const choicesOf = (some: Requests): Choice[] =>
    some.map(({ sequence, sentence }) => [String(sequence), sentence]);
  return (
    <section class="panel pickers" aria-label="Your question">
      <Picker
        label="Why was this refused?"
        name="record"
        value={record}
        groups={{
          'Refused, held or not found': choicesOf(requests.filter((each) => !wentThrough(each))),
          'Went through': choicesOf(requests.filter(wentThrough)),
          'From the audit':
            record && !requests.some(({ sequence }) => String(sequence) === record)
              ? [[record, `Record ${record}`]]
              : [],
        }}
      />
      <Picker
        label="What can this peer get?"
        name="peer"
        value={peer}
        groups={{ Peers: peers.map(({ id, name }) => [id, name]) }}
      />
      <details>
        <summary>What if someone asked…?</summary>
        <MadeUpRequest peers={peers} onTrace={onTrace} />
      </details>
    </section>
  );
}
