import type { JSX } from 'preact';
import type { TreeRow } from '../../../protocol/catalog/vault-tree.ts';
import { parentOf, WHOLE_VAULT } from '../../../protocol/paths.ts';
import { visible } from '../../../protocol/visible.ts';
import { Badge, count, Text } from '../components/text.tsx';
import { placeName } from './vault-label.tsx';

export const ENTRIES_AT_ONCE = 100;

const ORIGINS: Record<TreeRow['origin'], string> = {
  own: 'own label',
  inherited: 'inherited',
  default: 'by default',
  agent: 'by an agent',
  document: 'by the file',
  followed: 'followed here',
};

export interface Tree {
  /** The rows of each open folder. */
  entries: Map<string, TreeRow[]>;
  /** How many entries each open folder shows. */
  limits: Map<string, number>;
  setLimit: (path: string, limit: number | undefined) => void;
  onLabel: (row: TreeRow) => void;
  isFlat: boolean;
}

export const groupRows = (rows: TreeRow[], isFlat: boolean): Tree['entries'] =>
  Map.groupBy(rows.slice(1), (row) => (isFlat ? WHOLE_VAULT : parentOf(row.path)));

function Name({
  row: { path, state, reason, files, failed },
  tree,
}: {
  row: TreeRow;
  tree: Tree;
}): JSX.Element {
  const name = <Text>{tree.isFlat ? path : path.slice(path.lastIndexOf('/') + 1)}</Text>;
  const why = reason && (
    <small>
      <Text>{reason}</Text>
    </small>
  );
  if (state !== 'folder') {
    return (
      <div class="entry-name file">
        {name} {state !== 'indexed' && <Badge>{state}</Badge>} {why}
      </div>
    );
  }
  const isOpen = tree.limits.has(path);
  return (
    <div class="entry-name">
      {path === WHOLE_VAULT ? (
        <strong>{tree.isFlat ? 'Matches' : 'Whole vault'}</strong>
      ) : (
        <button
          type="button"
          class="folder"
          aria-expanded={isOpen}
          onClick={() => tree.setLimit(path, isOpen ? undefined : ENTRIES_AT_ONCE)}
        >
          {name}
        </button>
      )}{' '}
      <small>{count(files, 'file')}</small> {failed > 0 && <Badge tone="bad">{`${failed} failed`}</Badge>}{' '}
      {why}
    </div>
  );
}

export function Branch({ row, tree }: { row: TreeRow; tree: Tree }): JSX.Element {
  const { path, state, sensitivity, open, origin, omitted } = row;
  const label = open ? `${sensitivity}, open` : sensitivity;
  const limit = tree.limits.get(path);
  const takesLabel = state !== 'skipped' && !(tree.isFlat && path === WHOLE_VAULT);
  return (
    <li>
      <div class="entry">
        <Name row={row} tree={tree} />
        {takesLabel && (
          <div class="entry-label">
            <small>{ORIGINS[origin]}</small>
            <button
              type="button"
              class={`label-${sensitivity} ${origin}`}
              aria-label={`Label of ${visible(placeName(path))}: ${label}`}
              onClick={() => tree.onLabel(row)}
            >
              {label}
            </button>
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
              <button type="button" onClick={() => tree.setLimit(path, limit + ENTRIES_AT_ONCE)}>
                Show more ({omitted.toLocaleString('en')} left)
              </button>
            </li>
          )}
        </ul>
      )}
    </li>
  );
}
