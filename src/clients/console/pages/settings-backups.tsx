import type { JSX } from 'preact';
import type { Arguments } from '../../../protocol/catalog/catalog.ts';
import { ownerKeyFrom, PRESENT_PASSPHRASE } from '../auth/credentials.ts';
import { Action } from '../components/actions.tsx';
import { Form } from '../components/form.tsx';
import { Section, Table } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { Badge, Text, When } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';

type Input = Arguments<'backups.schedule'> & { yours?: string };

const schedule = async ({ yours = '', ...input }: Input): Promise<unknown> =>
  call('backups.schedule', input, await ownerKeyFrom(yours));

export function Backups(): JSX.Element {
  const { data, error } = useCall('backups.status', {});
  const set = data?.schedule;
  const form = (
    <Form
      method="backups.schedule"
      submit="Back up to this folder"
      onSubmit={schedule}
      fields={{
        folder: {
          label: 'Backup folder',
          type: 'text',
          placeholder: '/mnt/usb/nuncio',
          initial: set?.folder,
        },
        every: { label: 'How often', help: 'Such as 6h, 1d or 1w.', initial: set?.every ?? '1d' },
        keep: { label: 'How many to keep', help: 'Older ones are deleted.', initial: set?.keep ?? 7 },
        yours: { ...PRESENT_PASSPHRASE.yours, label: 'Your passphrase' },
      }}
    />
  );
  return (
    <Section
      title="Scheduled backups"
      lead="Encrypted, and each checked by opening it. They open with your passphrase, and do not hold your notes."
      error={error}
    >
      {data && !set && (
        <details>
          <summary>Choose a folder for them</summary>
          {form}
        </details>
      )}
      {data && set && (
        <>
          <p>
            <Text>{`They go to ${set.folder}.`}</Text> Next: <When time={set.next} />.
          </p>
          <Problem error={data.failure} />
          <Table
            rows={data.kept}
            columns={{
              Made: ({ created, isOutdated }) => (
                <>
                  <When time={created} /> {isOutdated && <Badge>earlier key or passphrase</Badge>}
                </>
              ),
              File: ({ file }) => <Text>{file.split('/').at(-1)!}</Text>,
            }}
          />
          <div class="row">
            <Action key={data.failure?.message} onAct={() => call('backups.now', {})}>
              Back up now
            </Action>
            <Action onAct={() => call('backups.off', {})} confirm="No more are made. The files stay.">
              End the schedule
            </Action>
          </div>
          <details key={JSON.stringify([set.folder, set.every, set.keep])}>
            <summary>Change the schedule</summary>
            {form}
          </details>
        </>
      )}
    </Section>
  );
}
