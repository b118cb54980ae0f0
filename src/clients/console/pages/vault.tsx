import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { TreeRow } from '../../../protocol/catalog/vault.ts';
import { parentOf, WHOLE_VAULT } from '../../../protocol/paths.ts';
import { SENSITIVITIES } from '../../../protocol/terms.ts';
import { visible } from '../../../protocol/visible.ts';
import { Action } from '../components/actions.tsx';
import { Gets } from '../components/reads.tsx';
import { Unanswered } from './vault-unanswered.tsx';
import { Empty, Page, Button } from '../components/layout.tsx';
import { Badge, count, Text, Code } from '../components/text.tsx';
import { call, onChange, useCall, useKept } from '../lib/rpc.ts';
import { placeName, LabelDialog } from './vault-label.tsx';
import { optionsOf } from '../components/fields.tsx';
import { Problem } from '../components/problem.tsx';

const ENTRIES_AT_ONCE = 100;

const ORIGINS: Record<TreeRow['origin'], string> = {
  own: 'own label',
  inherited: 'inherited',
  default: 'by default',
  agent: 'by an agent',
  document: 'by the file',
  followed: 'followed here',
};

interface Tree {
  /** The rows of each open folder. */
  entries: Map<string, TreeRow[]>;
  /** How many entries each open folder shows. */
  limits: Map<string, number>;
  setLimit: (path: string, limit: number | undefined) => void;
  onLabel: (row: TreeRow) => void;
  isFlat: boolean;
}

const groupRows = (rows: TreeRow[], isFlat: boolean): Tree['entries'] =>
  Map.groupBy(rows.slice(1), (row) => (isFlat ? WHOLE_VAULT : parentOf(row.path)));

const labelOf = ({ sensitivity, open }: TreeRow): string => (open ? `${sensitivity}, open` : sensitivity);

/** A folder's own label says nothing of the labels inside it. */
function Mix({ row }: { row: TreeRow }): JSX.Element | null {
  const mix = Object.entries(row.mix);
  if (row.gets || mix.every(([label]) => label === labelOf(row))) return null;
  const isLooser = (label: string): boolean =>
    SENSITIVITIES.findIndex((each) => label.startsWith(each)) < SENSITIVITIES.indexOf(row.sensitivity) ||
    (label.endsWith('open') && !row.open);
  return (
    <span class="reads">
      {mix.map(([label, files]) => (
        <Badge key={label} tone={isLooser(label) ? 'warn' : 'plain'}>{`${label}: ${files}`}</Badge>
      ))}
    </span>
  );
}

function Name({ row, tree }: { row: TreeRow; tree: Tree }): JSX.Element {
  const { path, state, reason, files, failed } = row;
  const name = <Text>{tree.isFlat ? path : path.slice(path.lastIndexOf('/') + 1)}</Text>;
  const why = reason && (
    <small>
      <Text>{reason}</Text>
    </small>
  );
  if (state !== 'folder') {
    return (
      <div class="entry-name file">
        {name} {state !== 'indexed' && !row.gets && <Badge>{state}</Badge>} {why}
      </div>
    );
  }
  const isOpen = tree.limits.has(path);
  return (
    <div class="entry-name">
      {path === WHOLE_VAULT ? (
        <strong>{tree.isFlat ? 'Matches' : 'Whole vault'}</strong>
      ) : (
        <Button
          class="folder"
          aria-expanded={isOpen}
          onClick={() => tree.setLimit(path, isOpen ? undefined : ENTRIES_AT_ONCE)}
        >
          {name}
        </Button>
      )}{' '}
      <small>{count(files, 'file')}</small> {failed > 0 && <Badge tone="bad">{`${failed} failed`}</Badge>}{' '}
      {why}
      <Mix row={row} />
    </div>
  );
}

function Branch({ row, tree }: { row: TreeRow; tree: Tree }): JSX.Element {
  const { path, state, sensitivity, origin, omitted, gets } = row;
  const label = labelOf(row);
  const limit = tree.limits.get(path);
  const takesLabel = !gets && state !== 'skipped' && !(tree.isFlat && path === WHOLE_VAULT);
  return (
    <li>
      <div class="entry">
        <Name row={row} tree={tree} />
        {gets && <Gets reads={gets} />}
        {takesLabel && (
          <div class="entry-label">
            <small>{ORIGINS[origin]}</small>
            <Button
              class={`label-${sensitivity} ${origin}`}
              aria-label={`Label of ${visible(placeName(path))}: ${label}`}
              onClick={() => tree.onLabel(row)}
            >
              {label}
            </Button>
          </div>
        )}
      </div>
      {limit !== undefined && (
        <ul>
          {tree.entries.get(path)?.map((entry) => (
            <Branch key={entry.path} row={entry} tree={tree} />
          ))}
          {omitted > 0 && (
            <li class="entry">
              <Button onClick={() => tree.setLimit(path, limit + ENTRIES_AT_ONCE)}>
                Show more ({omitted.toLocaleString('en')} left)
              </Button>
            </li>
          )}
        </ul>
      )}
    </li>
  );
}

const TYPING_MS = 250;
const REFRESH_MS = 3000;

/** The node walks every file for a tree, so a stream of events costs one walk every few seconds. */
function useCalmRefresh(reload: () => void): void {
  useEffect(() => {
    let isStale = false;
    const stop = onChange(() => (isStale = true));
    const timer = setInterval(() => {
      if (isStale) reload();
      isStale = false;
    }, REFRESH_MS);
    return () => {
      stop();
      clearInterval(timer);
    };
  }, [reload]);
}

function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

function Progress(): JSX.Element | null {
  const { data, reload } = useCall('vault.progress', {}, { isLive: false });
  useCalmRefresh(reload);
  if (!data?.waiting && !data?.unembedded) return null;
  const done = data.total - (data.waiting || data.unembedded);
  return (
    <label class="field indexing">
      {data.waiting ? 'Indexed' : 'Ready for search by meaning:'} {done.toLocaleString('en')} of{' '}
      {count(data.total, 'file')}
      <progress value={done} max={data.total} />
    </label>
  );
}

export function Vault({ query }: { query: URLSearchParams }): JSX.Element {
  const peers = useCall('peers.list', { all: true }).data?.peers ?? [];
  const as = query.get('as') ?? '';
  const [typed, setTyped] = useState('');
  const filter = useSettled(typed.trim());
  const [limits, setLimits] = useState(new Map([[WHOLE_VAULT, ENTRIES_AT_ONCE]]));
  const [labelling, setLabelling] = useState<TreeRow>();
  const open = [...limits].map(([path, limit]) => ({ path, limit }));
  const { data, error, reload } = useCall(
    'vault.tree',
    { open, filter, as: as || undefined },
    { isLive: false },
  );
  useCalmRefresh(reload);
  const shown = useKept(data && { ...data, as, isFlat: filter !== '' });
  const root = error || shown?.absence ? undefined : shown?.rows[0];
  const answering = root?.gets?.find(({ operation }) => operation === 'summary.read');
  const isPaused = useCall('status', as ? {} : undefined).data?.isPaused;

  const setLimit = (path: string, limit: number | undefined): void => {
    const next = new Map(limits);
    if (limit) next.set(path, limit);
    else next.delete(path);
    setLimits(next);
  };
  const closeDialog = (): void => {
    setLabelling(undefined);
    reload();
  };

  return (
    <Page title="Vault" lead="Everything is private until you label it. Choose a label to change it.">
      <div class="fields">
        <label class="field">
          Filter
          <input
            type="search"
            maxLength={200}
            placeholder='Part of a path, or "failed"'
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        <label class="field">
          View as
          <select
            value={as}
            onChange={(event) => (location.hash = `#/vault?as=${event.currentTarget.value}`)}
          >
            <option value="">Myself</option>
            {optionsOf(peers.map(({ id, name }) => [as === name ? name : id, name]))}
          </select>
        </label>
      </div>
      <Progress />
      <Problem error={error ?? shown?.absence} />
      {shown?.absence && (
        <div class="row">
          <Action onAct={() => call('vault.status', { wait: true }).then(reload)}>Look again</Action>
        </div>
      )}
      {shown && answering && (
        <p class="callout plain" role="status">
          {isPaused && 'The node is paused. '}This peer can draw answers from{' '}
          {count(answering.allowed, shown.isFlat ? 'matching document' : 'document')}
          {answering.asked > 0 && `, and from ${answering.asked} more with your word`}. Names are as they get
          them. <a href={`#/policy?peer=${shown.as}`}>See why</a>
        </p>
      )}
      {shown && root?.files === 0 && !shown.as && (
        <Empty>
          {shown.isFlat ? 'No file matches in ' : 'No files yet. Put notes, PDFs or Word files in '}
          <Code>{shown.vault}</Code>
        </Empty>
      )}
      {shown && root && root.files > 0 && (
        <ul class="panel vault-tree" aria-label="Files and folders">
          <Branch
            row={root}
            tree={{
              entries: groupRows(shown.rows, shown.isFlat),
              limits,
              setLimit,
              onLabel: setLabelling,
              isFlat: shown.isFlat,
            }}
          />
        </ul>
      )}
      {!as && <Unanswered />}
      {labelling && <LabelDialog row={labelling} onClose={closeDialog} />}
    </Page>
  );
}
