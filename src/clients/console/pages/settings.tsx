import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { megabytes } from '../../../protocol/model-pins.ts';
import type { SettingKey } from '../../../protocol/settings.ts';
import { Section, Table, Page } from '../components/layout.tsx';
import { Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Form } from '../components/form.tsx';
import { Problem } from '../components/problem.tsx';

const POLL_MS = 1000;

function SearchModels(): JSX.Element {
  const { data, error, reload } = useCall('models', {});
  useEffect(() => {
    const timer = data?.isFetching ? setInterval(reload, POLL_MS) : undefined;
    return () => clearInterval(timer);
  }, [data?.isFetching, reload]);
  if (!data) return <Problem error={error} />;
  const { models, search, failure, damaged, folder } = data;
  return (
    <Section
      title="Search models"
      lead={
        <Text>{search.reason ? `Keywords answer: ${search.reason}` : 'Answers are found by meaning.'}</Text>
      }
    >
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
          from: { label: 'Copy from', help: "A folder on the node's machine. Leave it empty to download." },
        }}
      />
    </Section>
  );
}

interface Listed {
  key: string;
  value: unknown;
  description: string;
}

/** Changing the value back on this page does not undo these. */
const WARNINGS: Partial<Record<SettingKey, string>> = {
  vault: 'Change the vault? All labels are dropped, and every note is private again.',
  'console.listen': 'Move the console? This page may stop working. "nuncio status" prints the new address.',
};

const groupOf = ({ key }: Listed): string =>
  (key.includes('.') ? key.split('.')[0]! : 'node').replace(/^./, (letter) => letter.toUpperCase());

/** The node reads a value from text as it does on the command line. */
function Setting({ setting: { key, value, description } }: { setting: Listed }): JSX.Element {
  const text = Array.isArray(value) ? value.join(', ') : String(value);
  const [isSaved, setSaved] = useState(false);
  const save = async (given: Record<string, string>): Promise<void> => {
    const warning = given['value'] === text ? undefined : WARNINGS[key as SettingKey];
    if (warning && !confirm(warning)) return;
    await call('config.set', { key: key as SettingKey, value: given['value'] ?? '' });
    setSaved(true);
  };
  return (
    <div class="setting" onInput={() => setSaved(false)}>
      <Form
        key={text}
        submit={isSaved ? 'Saved' : 'Save'}
        isInline
        onSubmit={save}
        fields={{
          value: {
            label: key,
            help: description,
            initial: text,
            ...(typeof value === 'boolean' && { choices: ['true', 'false'] }),
          },
        }}
      />
    </div>
  );
}

export function Settings(): JSX.Element {
  const { data, error } = useCall('config.get', {});
  const settings = data && 'settings' in data ? data.settings : [];
  return (
    <Page title="Settings" lead="A change takes effect at once." error={error}>
      {[...Map.groupBy(settings, groupOf)].map(([group, members]) => (
        <Section key={group} title={group}>
          {members.map((setting) => (
            <Setting key={setting.key} setting={setting} />
          ))}
        </Section>
      ))}
      <SearchModels />
    </Page>
  );
}
