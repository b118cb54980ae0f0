import type { Handlers } from '../../gate/call.ts';
import { running } from '../../gate/parts.ts';
import { principalOf, OWNER } from '../../gate/principal.ts';
import { standingOf, sensitivityOfDocument, viewForOthers } from '../../gate/standing.ts';
import { isOpen, sensitivityOf, type Labels } from '../../policy/labels.ts';
import { oncePerPlace } from '../../policy/places.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import type { BROWSING_METHODS, TreeRow } from '../../protocol/catalog/vault.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { parentOf, selfAndAncestors, WHOLE_VAULT } from '../../protocol/paths.ts';
import type { Sensitivity } from '../../protocol/terms.ts';
import type { Document } from '../../store/documents.ts';
import { readsOf, type Surveying, totalOf } from '../review/audience.ts';
import { absenceOf } from './documents/vault-folder.ts';
import { reasonsIn } from './documents/carry.ts';
import { applyLabel, requireExisting } from './methods.ts';
import type { Sharing } from './parts.ts';
import { Reach } from './reach.ts';

type File = Pick<TreeRow, 'path' | 'state' | 'reason' | 'gets'> & {
  declared: Sensitivity | null;
  /** Where a peer knows it by another name. */
  realPath?: string;
};
/** `held` is every file at or beneath it. */
type Entry = File & { held: File[]; entries: Entry[] };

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

function filesSeenBy(core: Sharing & Surveying, peer: string): File[] {
  const { store, names, documents } = core;
  const who = principalOf(store.peers.resolve(peer).id);
  const asker = standingOf(store, who);
  return readsOf(core, who).flatMap(({ alike, gets }) =>
    gets.some(({ allowed, asked }) => allowed + asked > 0)
      ? alike.map((document) => ({
          path: names.of(asker, document),
          realPath: document.path,
          declared: document.declared,
          state: documents.describe(document).state,
          reason: null,
          gets,
        }))
      : [],
  );
}

const leaf = (file: File): Entry => ({ held: [file], entries: [], ...file });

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
      held: [],
      entries: [],
    };
    folders.set(path, folder);
    if (path !== WHOLE_VAULT) folderAt(parentOf(path)).entries.push(folder);
    return folder;
  };
  for (const [path, held] of Map.groupBy(files, (file) => parentOf(file.path))) {
    for (const file of held) folderAt(path).entries.push(leaf(file));
    for (const folder of selfAndAncestors(path).map(folderAt))
      for (const file of held) folder.held.push(file);
  }
  return folderAt(WHOLE_VAULT);
}

function labelOf(labels: Labels, file: File): Pick<TreeRow, 'sensitivity' | 'origin'> {
  const { state, declared, realPath: path = file.path } = file;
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

/** Few enough that questions are answered in between. */
const DOCUMENTS_PER_JOB = 50;

/** All that the Vault gives at once, since one long document may hold many of the best passages. */
const PASSAGES = 100;

/** The owner's ways of looking into the vault. */
export const browsingHandlers: Handlers<Sharing & Surveying, typeof BROWSING_METHODS> = {
  'vault.tree'(core, { open, filter, as }) {
    core.documents.follow();
    const reasonFor = reasonsIn(core.store);
    const sought = filter?.normalize('NFC').toLowerCase();
    const files = (as ? filesSeenBy(core, as) : allFiles(core)).filter(
      ({ path, state }) => !sought || state === sought || path.toLowerCase().includes(sought),
    );
    const labels = core.store.labels.current();
    const opened = new Set(core.scopes.open().documents.map(({ path }) => path));
    const levelOf = oncePerPlace({ labels, rules: [] }, ({ path, declared }) =>
      sensitivityOf(labels, path, declared),
    );
    const isOpenAt = ({ path, state, realPath = path }: File): boolean =>
      state === 'folder'
        ? isOpen(labels, { path, declared: null, isOpened: 1 })
        : state === 'indexed' && opened.has(realPath);
    const markOf = (file: File): string => {
      const sensitivity = levelOf({ path: file.realPath ?? file.path, declared: file.declared });
      return isOpenAt(file) ? `${sensitivity}, open` : sensitivity;
    };
    const mixOf = (held: File[]): TreeRow['mix'] => {
      const alike = Map.groupBy(
        held.filter(({ state }) => state !== 'skipped'),
        markOf,
      );
      return Object.fromEntries([...alike].map(([mark, same]) => [mark, same.length]));
    };
    const limits = new Map(open.map(({ path, limit }) => [path, limit]));
    const rowsOf = (entry: Entry): TreeRow[] => {
      const { entries, held, path, state, reason } = entry;
      const limit = limits.get(path);
      const shown = limit ? entries.toSorted(foldersFirst).slice(0, limit) : [];
      const omitted = limit ? entries.length - shown.length : 0;
      return [
        {
          path,
          state,
          files: held.length,
          failed: held.filter((file) => file.state === 'failed').length,
          hasLabel: labels.owner.has(path) || labels.floors.has(path),
          mix: mixOf(held),
          ...(as && { gets: totalOf(held.map(({ gets }) => ({ gets: gets! }))) }),
          ...labelOf(labels, entry),
          open: isOpenAt(entry),
          reason: as ? null : reasonFor(path, reason),
          omitted,
        },
        ...shown.flatMap(rowsOf),
      ];
    };
    const root = treeOf(files);
    // Matches are listed side by side, so that none hides in a closed folder.
    if (sought) root.entries = files.map(leaf);
    const vault = core.documents.root;
    return { vault, absence: absenceOf(core.store, vault), rows: rowsOf(root) };
  },

  async 'vault.removed'(core, { path, first, ifOpen }) {
    const { store } = core;
    requireExisting(core, path);
    const sharedNow = (): (Document & { isOpen: boolean })[] =>
      store.documents
        .within(path)
        .filter(({ state }) => state === 'indexed' || state === 'waiting')
        .filter((each) => sensitivityOfDocument(store, each) !== 'private')
        .map((each) => ({ ...each, isOpen: isOpen(store.labels.current(), each) }));
    const shared = ifOpen
      ? store.database.supposing(() => applyLabel(core, { path, sensitivity: ifOpen, open: true }), sharedNow)
      : sharedNow();
    const examined = shared.filter(({ state }) => state === 'indexed').slice(0, first);
    const found: Output<'vault.removed'> = {
      added: [],
      removed: [],
      doubtful: [],
      unexamined: shared.length - examined.length,
    };
    while (examined.length > 0) {
      const batch = examined.splice(0, DOCUMENTS_PER_JOB);
      const paths = new Map(batch.map((each) => [each.id, each.path]));
      const { lines } = await running(core).processes.vault.call('removed', {
        documents: [...paths.keys()],
        open: batch.filter((each) => each.isOpen).map(({ id }) => id),
        view: viewForOthers(store),
      });
      for (const { document, is, ...line } of lines)
        if (paths.has(document)) found[is].push({ path: paths.get(document)!, ...line });
    }
    return found;
  },

  async 'vault.read'(core, { path, ...place }) {
    await core.documents.settle();
    const document = core.store.documents.at(path);
    if (document?.state === 'waiting')
      throw new NuncioError('busy', `${path} is being read again.`, 'Try again shortly.');
    if (document?.state !== 'indexed')
      throw new NuncioError('not-found', `The vault has no text of "${path}".`);
    return running(core).processes.vault.call('stretch', { document: document.id, ...place });
  },

  async search(core, { question, limit }) {
    const { passages } = await new Reach(core, { who: OWNER, isExplained: false }, 'summary.read').ranked(
      question,
      undefined,
      PASSAGES,
    );
    const byDocument = [...Map.groupBy(passages, ({ document }) => document)].slice(0, limit);
    return {
      documents: byDocument.flatMap(([id, [best]]) => {
        const document = core.store.documents.get(id);
        if (!document || !best) return [];
        const { line, page } = best.sentences[0] ?? {};
        return { path: document.path, line, page, passage: best.sentences.map(({ text }) => text).join(' ') };
      }),
    };
  },
};
