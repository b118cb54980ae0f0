import type { JSX } from 'preact';
import type { Forge } from '../../../protocol/forges.ts';
import { Action } from '../components/actions.tsx';
import { Form } from '../components/form.tsx';
import { Opener, Section, Table } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { Code } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { choiceOf } from './agents-choices.ts';

const KINDS = { github: 'GitHub', gitea: 'Gitea or Forgejo', bitbucket: 'Bitbucket, to fetch only' };
const RIGHTS = 'It needs to write contents, pull requests and issues. No agent sees it.';

function ForgeForm({
  workspaces,
  forge,
  onDone,
}: {
  workspaces: string[];
  forge?: Forge;
  onDone: () => void;
}): JSX.Element {
  return (
    <Form
      method="forges.add"
      submit="Save"
      fixed={forge ? { workspace: forge.workspace } : {}}
      fields={({ url = forge?.url }) => ({
        workspace: choiceOf(workspaces),
        url: { label: 'Repository', initial: forge?.url },
        kind: {
          initial: forge?.kind,
          choices: Object.entries(KINDS),
          help: 'Needed unless it is on github.com, codeberg.org or bitbucket.org.',
        },
        token:
          forge && url === forge.url
            ? { help: 'Leave it empty to keep the stored one.' }
            : { isRequired: true, help: forge ? 'The old token does not follow to a new address.' : RIGHTS },
      })}
      onDone={onDone}
    />
  );
}

function Trial({ workspace }: { workspace: string }): JSX.Element {
  const { data, error } = useCall('forges.try', { workspace }, { isLive: false });
  if (error) return <Problem error={error} />;
  if (!data) return <p role="status">Asking the forge…</p>;
  return (
    <p role="status">
      The forge takes the token. The default branch is <Code>{data.defaultBranch}</Code>. Whether the token
      may write shows only when you publish.
    </p>
  );
}

export function Forges({ workspaces }: { workspaces: string[] }): JSX.Element | null {
  const { data, error } = useCall('forges.list', {});
  const forges = data?.forges ?? [];
  const without = workspaces.filter((path) => !forges.some(({ workspace }) => workspace === path));
  if (workspaces.length + forges.length === 0) return null;
  return (
    <Section
      title="Forges"
      lead="Name a workspace's repository, and its runs can end in a pull request or a comment, each after your card."
      error={error}
      actions={
        without.length > 0 && (
          <Opener label="Add a forge">{(close) => <ForgeForm workspaces={without} onDone={close} />}</Opener>
        )
      }
    >
      <Table
        rows={forges.map((forge) => ({ id: forge.workspace, forge }))}
        columns={{
          Workspace: ({ id }) => <Code>{id}</Code>,
          Repository: ({ forge }) => <Code>{forge.url}</Code>,
          Kind: ({ forge }) => KINDS[forge.kind],
          Action: ({ id: workspace, forge }) => (
            <div class="row">
              {forge.kind !== 'bitbucket' && (
                <Opener label="Try" title={forge.url}>
                  {() => <Trial workspace={workspace} />}
                </Opener>
              )}
              <Opener label="Edit" title={`The forge of ${workspace}`}>
                {(close) => <ForgeForm workspaces={[]} forge={forge} onDone={close} />}
              </Opener>
              <Action
                tone="danger"
                confirm="Its token is deleted, unless another workspace has the same repository."
                onAct={() => call('forges.remove', { workspace })}
              >
                Remove
              </Action>
            </div>
          ),
        }}
      />
    </Section>
  );
}
