import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { isBusy, type RunChanges, type RunView } from '../../../protocol/runs.ts';
import { Action } from '../components/actions.tsx';
import { Diff } from '../components/diff.tsx';
import { Form } from '../components/form.tsx';
import { Button, Opener, Section } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { Badge, Code, count } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';

const FILES_IN_VIEW = 20;

/** Those with marks come first, and are never folded. */
function Files({ files }: Pick<RunChanges, 'files'>): JSX.Element {
  const marked = files.filter(({ marks }) => marks.length > 0);
  const ordered = [...marked, ...files.filter(({ marks }) => marks.length === 0)];
  const inView = Math.max(FILES_IN_VIEW, marked.length);
  const list = (some: typeof files): JSX.Element => (
    <ul class="touched">
      {some.map(({ path, change, marks }) => (
        <li key={path} class="row">
          <Badge>{change}</Badge> <Code>{path}</Code>
          {marks.map((mark) => (
            <Badge key={mark} tone="warn">
              {mark}
            </Badge>
          ))}
        </li>
      ))}
    </ul>
  );
  return (
    <>
      {marked.length > 0 && (
        <p class="callout warn">Read the marked files: what you apply can run on your machine.</p>
      )}
      {list(ordered.slice(0, inView))}
      {files.length > inView && (
        <details>
          <summary>{count(files.length - inView, 'more file')}</summary>
          {list(ordered.slice(inView))}
        </details>
      )}
    </>
  );
}

/** Comparing starts a sandbox, so it is done once, and again only when asked. */
function Compared({ run }: { run: RunView }): JSX.Element {
  const { id } = run;
  const { data, error, reload } = useCall('runs.diff', { id }, { isLive: false });
  if (!data && !error) return <p role="status">Comparing its copy…</p>;
  return (
    <>
      <Problem error={error} />
      {data?.files.length === 0 && <p>It has changed no file.</p>}
      {data && data.files.length > 0 && <Files files={data.files} />}
      {data?.patch && <Diff text={data.patch} />}
      <div class="row">
        {data && data.files.length > 0 && !isBusy(run.state) && (
          <Action
            key={data.fingerprint}
            tone="primary"
            confirm={
              <>
                This merges the changes to {count(data.files.length, 'file')} into <Code>{data.folder}</Code>,
                and commits nothing.
              </>
            }
            onAct={() => call('runs.apply', { id, fingerprint: data.fingerprint })}
          >
            Apply
          </Action>
        )}
        <Button onClick={reload}>Compare again</Button>
      </div>
    </>
  );
}

function Publish({ run: { id, workspace, changedFiles } }: { run: RunView }): JSX.Element | null {
  const forge = useCall('forges.list', {})
    .data?.forges.filter((each) => `${workspace}/`.startsWith(`${each.workspace}/`))
    .toSorted((one, other) => other.workspace.length - one.workspace.length)[0];
  if (!forge || forge.kind === 'bitbucket') return null;
  const comment = { label: 'Comment on', help: 'The number of an issue or pull request. Nothing is pushed.' };
  return (
    <Opener label="Publish">
      {() => (
        <>
          <p>
            Nothing goes to <Code>{forge.url}</Code> until you approve the card, which shows exactly what is
            sent.
          </p>
          <Form
            method="runs.publish"
            submit="Show the card"
            fixed={{ id }}
            fields={(typed) => ({
              ...(changedFiles !== 0 &&
                !typed['comment'] && { title: {}, base: { label: 'Into the branch' } }),
              body: {},
              comment,
            })}
            onDone={() => location.assign('#/inbox')}
          />
        </>
      )}
    </Opener>
  );
}

function SoFar({ run }: { run: RunView }): JSX.Element {
  const [isAsked, setAsked] = useState(false);
  if (isAsked) return <Compared run={run} />;
  return (
    <div class="row">
      <Button onClick={() => setAsked(true)}>Show the changes so far</Button>
    </div>
  );
}

export function Changes({ run }: { run: RunView }): JSX.Element | null {
  const { id, state, hasCopy, changedFiles, fingerprint } = run;
  if (!hasCopy) return null;
  const actions = (
    <>
      {!isBusy(state) && <Publish run={run} />}
      <Action
        tone="danger"
        confirm="This stops the run, and deletes its copy with all that you have not applied."
        onAct={() => call('runs.discard', { id })}
      >
        Discard
      </Action>
    </>
  );
  return (
    <Section title="Changes" lead="They are in its own copy until you apply them." actions={actions}>
      {isBusy(state) ? (
        <SoFar run={run} />
      ) : changedFiles === 0 ? (
        <p>Nothing waits to be applied.</p>
      ) : (
        <Compared key={fingerprint} run={run} />
      )}
    </Section>
  );
}
