import type { Handlers } from '../../gate/call.ts';
import { principalOf } from '../../gate/principal.ts';
import { standingOf } from '../../gate/standing.ts';
import { isOpen, sensitivityOf, type Labels } from '../../policy/labels.ts';
import type { TreeRow, VAULT_TREE_METHODS } from '../../protocol/catalog/vault-tree.ts';
import { parentOf, selfAndAncestors, WHOLE_VAULT } from '../../protocol/paths.ts';
import type { Sensitivity } from '../../protocol/terms.ts';
import { reasonsIn } from './documents/carry.ts';
import type { Sharing } from './parts.ts';

type File = Pick<TreeRow, 'path' | 'state' | 'reason'> & { declared: Sensitivity | null };
type Entry = File & { files: number; failed: number; entries: Entry[] };

const byName = new Intl.Collator('en', { numeric: true }).compare;
const foldersFirst = (one: Entry, other: Entry): number =>
  Number(other.state === 'folder') - Number(one.state === 'folder') || byName(one.path, other.path);

function allFiles({ store, documents }: Sharing): File[] {
  const listed = store.documents.all().flatMap((document): File[] => {
    const { path, state, declared } = document;
    return state === 'gone' ? [] : [{ path, declared, ...documents.describe(document) }];
  });
  const skipped = documents.skipped.map(({ path, reason }): File => ({
    path,
    state: 'skipped',
    reason,
    declared: null,
  }));
  return [...listed, ...skipped];
}

function filesSeenBy({ store, scopes }: Sharing, peer: string): File[] {
  return scopes
    .for(standingOf(store, principalOf(store.peers.resolve(peer).id)), 'summary.read')
    .documents.map(({ path, declared }) => ({ path, state: 'indexed', reason: null, declared }));
}

function treeOf(files: File[]): Entry {
  const folders = new Map<string, Entry>();
  const folderAt = (path: string): Entry => {
    const known = folders.get(path);
    if (known) return known;
    const folder: Entry = {
      path,
      state: 'folder',
      reason: null,
      declared: null,
      files: 0,
      failed: 0,
      entries: [],
    };
    folders.set(path, folder);
    if (path !== WHOLE_VAULT) folderAt(parentOf(path)).entries.push(folder);
    return folder;
  };
  for (const { path, state, reason, declared } of files) {
    const failed = Number(state === 'failed');
    folderAt(parentOf(path)).entries.push({ path, state, reason, declared, files: 1, failed, entries: [] });
    for (const folder of selfAndAncestors(parentOf(path)).map(folderAt)) {
      folder.files += 1;
      folder.failed += failed;
    }
  }
  return folderAt(WHOLE_VAULT);
}

function labelOf(labels: Labels, { path, state, declared }: File): Pick<TreeRow, 'sensitivity' | 'origin'> {
  if (state === 'skipped') return { sensitivity: 'private', origin: 'default' };
  const sensitivity = sensitivityOf(labels, path, declared);
  if (sensitivity !== sensitivityOf({ ...labels, followed: new Map() }, path, declared))
    return { sensitivity, origin: 'followed' };
  const nearest = selfAndAncestors(path).find((place) => labels.owner.has(place));
  if (nearest === undefined) return { sensitivity, origin: 'default' };
  if (labels.owner.get(nearest) !== sensitivity)
    return { sensitivity, origin: declared === sensitivity ? 'document' : 'agent' };
  return { sensitivity, origin: nearest === path ? 'own' : 'inherited' };
}

export const vaultTreeHandlers: Handlers<Sharing, typeof VAULT_TREE_METHODS> = {
  'vault.tree'(core, { open, filter, as }) {
    core.documents.follow();
    const reasonFor = reasonsIn(core.store);
    const sought = filter?.normalize('NFC').toLowerCase();
    const files = (as ? filesSeenBy(core, as) : allFiles(core)).filter(
      ({ path, state }) => !sought || state === sought || path.toLowerCase().includes(sought),
    );
    const labels = core.store.labels.current();
    const opened = new Set(core.scopes.open().documents.map(({ path }) => path));
    const isOpenAt = ({ path, state }: File): boolean =>
      state === 'folder'
        ? isOpen(labels, { path, declared: null, isOpened: 1 })
        : state === 'indexed' && opened.has(path);
    const limits = new Map(open.map(({ path, limit }) => [path, limit]));
    const rowsOf = (entry: Entry): TreeRow[] => {
      const { entries, declared: _declared, ...row } = entry;
      const limit = limits.get(row.path);
      const shown = limit ? entries.toSorted(foldersFirst).slice(0, limit) : [];
      const omitted = limit ? entries.length - shown.length : 0;
      return [
        {
          ...row,
          ...labelOf(labels, entry),
          open: isOpenAt(entry),
          reason: reasonFor(row.path, row.reason),
          omitted,
        },
        ...shown.flatMap(rowsOf),
      ];
    };
    const root = treeOf(files);
    // Matches are listed side by side, so that none hides in a closed folder.
    if (sought) root.entries = files.map((file) => ({ ...file, files: 1, failed: 0, entries: [] }));
    return { vault: core.documents.root, rows: rowsOf(root) };
  },
};
