import type { Handlers } from '../../gate/call.ts';
import { running } from '../../gate/parts.ts';
import { sensitivityOfDocument, viewForOthers } from '../../gate/standing.ts';
import { isOpen } from '../../policy/labels.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import type { REMOVED_METHODS } from '../../protocol/catalog/removed.ts';
import { isWithin } from '../../protocol/paths.ts';
import type { Document } from '../../store/documents.ts';
import { applyLabel, requireExisting } from './methods.ts';
import type { Sharing } from './parts.ts';

/** Few enough that questions are answered in between. */
const DOCUMENTS_PER_JOB = 50;

export const removedHandlers: Handlers<Sharing, typeof REMOVED_METHODS> = {
  async 'vault.removed'(core, { path, first, ifOpen }) {
    const { store } = core;
    requireExisting(core, path);
    const sharedNow = (): (Document & { isOpen: boolean })[] =>
      store.documents
        .all()
        .filter(({ state }) => state === 'indexed' || state === 'waiting')
        .filter((each) => isWithin(path, each.path) && sensitivityOfDocument(store, each) !== 'private')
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
};
