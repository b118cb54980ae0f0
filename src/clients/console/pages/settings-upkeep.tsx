import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import {
  checkRepeated,
  NEW_PASSPHRASE,
  ownerKeyFrom,
  PRESENT_PASSPHRASE,
  storeToken,
} from '../auth/credentials.ts';
import { Action } from '../components/actions.tsx';
import { Form } from '../components/form.tsx';
import { Button, Dialog, Section } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { count, Quote, Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';

type Texts = Record<string, string>;

interface TaskProps {
  title: string;
  about: string;
  /** The form, which ends by saying what was done. */
  children: (onDone: (report: string) => void) => ComponentChildren;
}

function Task({ title, about, children }: TaskProps): JSX.Element {
  const [state, setState] = useState<{ report?: string }>();
  return (
    <div class="heading">
      <p>{about}</p>
      <Button onClick={() => setState({})}>{title}…</Button>
      {state && (
        <Dialog title={title} onClose={() => setState(undefined)}>
          {state.report ? (
            <p class="callout good" role="status">
              <Text>{state.report}</Text>
            </p>
          ) : (
            <>
              <p>{about}</p>
              {children((report) => setState({ report }))}
            </>
          )}
        </Dialog>
      )}
    </div>
  );
}

async function changePassphrase({ yours = '', passphrase = '', again }: Texts): Promise<void> {
  checkRepeated(passphrase, again);
  await call('passphrase.change', { passphrase }, await ownerKeyFrom(yours));
  storeToken(null);
}

async function rotateKey({ yours = '' }: Texts): Promise<string> {
  await call('key.rotate', {}, await ownerKeyFrom(yours));
  return 'The node has a new key, and tells its peers. An older backup holds the old key: make a new one, unless backups are scheduled.';
}

async function backUp({ yours = '', out = '', force }: Texts): Promise<string> {
  const { file } = await call('backup', { out, force: Boolean(force) }, await ownerKeyFrom(yours));
  return `The backup is in ${file}. It opens only with today's passphrase.`;
}

export function Upkeep(): JSX.Element {
  return (
    <Section title="Upkeep">
      <Task
        title="Make a backup"
        about="One encrypted file with the node's key, bonds, rules and secrets. Your notes are not in it."
      >
        {(done) => (
          <Form
            submit="Write the backup"
            onSubmit={(input) => backUp(input).then(done)}
            fields={{
              out: {
                label: 'File',
                help: "A whole path on the node's machine.",
                placeholder: '/mnt/usb/backup.nuncio',
                isRequired: true,
              },
              ...PRESENT_PASSPHRASE,
              force: { label: 'Replace it if it exists', type: 'checkbox' },
            }}
          />
        )}
      </Task>
      <Task
        title="Change the passphrase"
        about="A new passphrase signs out every browser and phone, this one too. Older backups keep the old one."
      >
        {() => (
          <Form
            submit="Change it"
            onSubmit={changePassphrase}
            fields={{ ...PRESENT_PASSPHRASE, ...NEW_PASSPHRASE }}
          />
        )}
      </Task>
      <Task
        title="Replace the key"
        about="A new key keeps the node's id and bonds. Invites that are not used yet end."
      >
        {(done) => (
          <Form
            submit="Replace it"
            onSubmit={(input) => rotateKey(input).then(done)}
            fields={PRESENT_PASSPHRASE}
          />
        )}
      </Task>
      <Task
        title="Stop the node"
        about="Stopping ends every run and this console. It can be started again only on its own machine."
      >
        {(done) => (
          <Form
            submit="Stop it"
            onSubmit={() => call('down', {}).then(() => done('The node is stopping.'))}
          />
        )}
      </Task>
    </Section>
  );
}

export function ExternalQueue(): JSX.Element {
  const { data, error } = useCall('queue.status', {});
  return (
    <Section
      title="Other machines"
      lead="Workers elsewhere can pick answers by keywords, through your own Redis or Valkey. They see questions and passages."
      error={error}
    >
      {data?.server ? (
        <div class="row">
          <p>
            <Text>{`Through ${data.server}: ${count(data.workers.length, 'worker')}, ${count(data.answered, 'job')} done there and ${data.takenBack} taken back.`}</Text>
          </p>
          <Action onAct={() => call('queue.off', {})}>Keep every job here</Action>
          <Problem error={data.trouble ? { message: data.trouble } : undefined} />
        </div>
      ) : (
        <details>
          <summary>Use a queue server</summary>
          <div class="stack">
            <p>The server's configuration must hold:</p>
            <Quote isCode>{data?.serverLines.join('\n') ?? ''}</Quote>
            <Form
              method="queue.use"
              submit="Use this server"
              fields={{ url: { label: 'Address' }, authority: { label: 'Certificate authority' } }}
            />
          </div>
        </details>
      )}
    </Section>
  );
}
