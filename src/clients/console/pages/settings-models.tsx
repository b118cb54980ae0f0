import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { megabytes } from '../../../protocol/model-pins.ts';
import { Form } from '../components/actions.tsx';
import { Problem, Section, Table } from '../components/layout.tsx';
import { Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';

const POLL_MS = 1000;

export function SearchModels(): JSX.Element {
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
      {failure && (
        <p class="callout bad">
          <Text>{`${failure.message} ${failure.hint ?? ''}`}</Text>
        </p>
      )}
      <Form
        submit="Check and fetch"
        isInline
        onSubmit={({ from }) => call('models.fetch', from ? { from } : {})}
      >
        <label class="field">
          <span>
            Copy from<small>A folder on the node's machine. Leave it empty to download.</small>
          </span>
          <input name="from" autocapitalize="off" />
        </label>
      </Form>
    </Section>
  );
}
