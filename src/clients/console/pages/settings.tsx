import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { megabytes } from '../../../protocol/model-pins.ts';
import type { SettingKey } from '../../../protocol/settings.ts';
import { settingInWords } from '../../../protocol/words.ts';
import { fieldOf } from '../components/fields.tsx';
import { Button, Dialog, Section, Table, Page } from '../components/layout.tsx';
import { Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Form } from '../components/form.tsx';
import { Advice, Problem } from '../components/problem.tsx';
import { Backups } from './settings-backups.tsx';
import { ExternalQueue, Upkeep } from './settings-upkeep.tsx';

const POLL_MS = 1000;

const withoutKeys = (text: string): string => text.replaceAll(/\b\w+\.\w+\b/g, settingInWords);

export const searchInWords = ({ by, reason }: Output<'status'>['search']): string =>
  `Answers are found by ${by}. ${withoutKeys(reason ?? '')}`;

function SearchModels(): JSX.Element {
  const { data, error, reload } = useCall('models', {});
  useEffect(() => {
    const timer = data?.isFetching ? setInterval(reload, POLL_MS) : undefined;
    return () => clearInterval(timer);
  }, [data?.isFetching, reload]);
  if (!data) return <Problem error={error} />;
  const { models, search, failure, damaged, folder } = data;
  return (
    <Section title="Search models" lead={<Advice text={searchInWords(search)} />}>
      <Table
        rows={models}
        columns={{
          Source: ({ source }) => <Text>{source}</Text>,
          Licence: ({ licence }) => licence,
          Size: ({ bytes, bytesHeld }) => `${megabytes(bytesHeld)} of ${megabytes(bytes)}`,
          State: ({ state }) => state,
        }}
      />
      <p class="muted">
        <Text>
          {[`They are kept in ${folder}.`, ...damaged.map((path) => `${path} was found damaged.`)].join(' ')}
        </Text>
      </p>
      <Problem error={failure} />
      <Form
        method="models.fetch"
        submit="Check and fetch"
        isInline
        fields={{
          from: {
            type: 'text',
            label: 'Copy from',
            help: "A folder on the node's machine. Leave it empty to download.",
          },
        }}
      />
    </Section>
  );
}

type Listed = Extract<Output<'config.get'>, { settings: unknown }>['settings'][number];

/** By the first part of a key. A setting that none names is the node's own. */
const GROUPS: Record<string, string[]> = {
  'This node': [],
  'What peers are told': ['limits', 'redact', 'search'],
  'Agents and runs': ['approve', 'agents', 'runs'],
  Network: ['network'],
  'Console, guests and webhooks': ['console', 'guests', 'webhooks'],
  'Writing model': ['model'],
};

const groupOf = ({ key }: Listed): string =>
  Object.keys(GROUPS).find((group) => GROUPS[group]!.includes(key.split('.')[0]!)) ?? 'This node';

/** What changing the value back may not undo, or not from this page. */
const WARNINGS: Partial<Record<SettingKey, (before: unknown) => string | false>> = {
  vault: () =>
    'If the new folder holds the same notes, every label stays. If it holds others, the labels that share are dropped for good, and only the private ones stay.',
  'console.listen': () =>
    'This page stops working at its present address. An empty value turns the console off, and only a terminal can turn it on again.',
  'console.publicUrl': (before) =>
    before !== '' && 'Paired phones, and passkeys made on them, work only at the present address.',
  'guests.publicUrl': (before) =>
    before !== '' && "Guests' links and browsers work only at the present address.",
  'approve.from_cli': (before) =>
    !before && 'An agent will be able to approve its own tool calls, without you.',
};

const fieldName = (key: string): string => key.replaceAll('.', '_');

/** An error names its setting by its key, and the form knows it as a field. */
async function save({ key }: Listed, value: unknown): Promise<void> {
  await call('config.set', { key: key as SettingKey, value }).catch(
    ({ code, message, hint }: NuncioError) => {
      const rest = message.startsWith(key) ? message.replace(/^\S+: /, '') : message;
      throw new NuncioError(code, `${fieldName(key)}: ${withoutKeys(rest)}`, hint);
    },
  );
}

function Group({ title, settings }: { title: string; settings: Listed[] }): JSX.Element {
  const [saves, setSaves] = useState(0);
  const [isSaved, setSaved] = useState(false);
  const [asking, setAsking] = useState<{ warnings: string[]; answer: (isSure: boolean) => void }>();
  const submit = async (typed: Record<string, unknown>): Promise<void> => {
    const wanted = ({ key, value }: Listed): unknown => typed[fieldName(key)] ?? value;
    const changed = settings.filter((each) => JSON.stringify(wanted(each)) !== JSON.stringify(each.value));
    const warnings = changed.flatMap(({ key, value }) => WARNINGS[key as SettingKey]?.(value) || []);
    const isSure = warnings.length === 0 || (await new Promise((answer) => setAsking({ warnings, answer })));
    setAsking(undefined);
    if (!isSure) return;
    // One setting may exclude another until that is emptied, and moving the console cuts off what follows.
    const turnOf = (each: Listed): number =>
      each.key === 'console.listen' ? 2 : Number(wanted(each) !== '');
    for (const setting of changed.toSorted((one, other) => turnOf(one) - turnOf(other)))
      await save(setting, wanted(setting));
    setSaves(saves + 1);
    setSaved(true);
  };
  const fields = settings.map(({ key, value, schema }) => [
    fieldName(key),
    { ...fieldOf(schema, typeof value === 'number'), label: settingInWords(key), initial: value },
  ]);
  return (
    <Section title={title}>
      <div class="settings" onInput={() => setSaved(false)}>
        <Form
          key={saves}
          submit={isSaved ? 'Saved' : 'Save'}
          onSubmit={submit}
          fields={Object.fromEntries(fields)}
        />
      </div>
      {asking && (
        <Dialog title="Before you save" onClose={() => asking.answer(false)}>
          {asking.warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
          <div class="row">
            <Button class="danger" onClick={() => asking.answer(true)}>
              Save anyway
            </Button>
          </div>
        </Dialog>
      )}
    </Section>
  );
}

export function Settings(): JSX.Element {
  const { data, error } = useCall('config.get', {});
  const groups = Map.groupBy(data && 'settings' in data ? data.settings : [], groupOf);
  return (
    <Page title="Settings" lead="A change takes effect when you save it, with no restart." error={error}>
      {Object.keys(GROUPS).map(
        (title) => groups.has(title) && <Group key={title} title={title} settings={groups.get(title)!} />,
      )}
      {data && (
        <>
          <SearchModels />
          <ExternalQueue />
          <Backups />
          <Upkeep />
        </>
      )}
    </Page>
  );
}
