import { setTimeout } from 'node:timers/promises';
import type { JobOutput } from '../protocol/jobs.ts';
import type { Operation } from '../protocol/terms.ts';
import { SECOND } from '../protocol/time.ts';
import type { Document } from '../store/documents.ts';
import { running, type Core } from './core.ts';
import { currentDocument } from './exit-gate.ts';
import type { Reach } from './handlers/handler.ts';
import { scopeOf } from './scopes.ts';
import { decideNow, OWNER, standingOf, viewFor } from './standing.ts';

const PATIENCE_FOR_REINDEX_MS = 2 * SECOND;

type Found = JobOutput<'vault', 'search'>;

/** Waits a moment for the index to catch up with a file that has just changed. */
export async function catchUp({ library }: Core): Promise<void> {
  await Promise.race([library.refresh(), setTimeout(PATIENCE_FOR_REINDEX_MS, undefined, { ref: false })]);
}

/** A file that waits for its index is not, as its front matter may make it private. */
export function isOnOffer({ state }: Document, operation: Operation): boolean {
  return operation === 'file.read' ? state !== 'waiting' && state !== 'gone' : state === 'indexed';
}

/** The Vault is not trusted to keep to the scope, so each passage is decided again before the Brain sees it. */
async function searchOnce(
  core: Core,
  askerId: string,
  operation: Operation,
  question: string,
  path: string | undefined,
  limit: number | undefined,
): Promise<Found & { isStale: boolean }> {
  const { store } = core;
  const before = standingOf(store, askerId);
  const visible = core.scopes.for(before, operation);
  const isAskedFor = (document: { path: string }): boolean => path === undefined || document.path === path;
  const scope = (path === undefined ? visible : scopeOf(visible.documents.filter(isAskedFor))).bitmap;
  const found = await running(core).processes.vault.call('search', {
    question,
    scope,
    limit,
    view: viewFor(store, before),
  });
  const asker = standingOf(store, askerId);
  const passages = [
    ...Map.groupBy(found.passages, (passage) => `${passage.document} ${passage.hash}`).values(),
  ].flatMap((group) => {
    const document = currentDocument(core, { document: group[0]!.document, version: group[0]!.hash });
    return document && isAskedFor(document) && decideNow(store, asker, operation, document).verdict !== 'deny'
      ? group
      : [];
  });
  return {
    passages: found.passages.filter((passage) => passages.includes(passage)),
    statistics: found.statistics,
    isStale: passages.length < found.passages.length,
  };
}

export function reachFor(core: Core, askerId: string, operation: Operation, isPreview = false): Reach {
  return {
    // A preview is the owner's doing, and spends none of the peer's quota.
    write: (question, passages) =>
      running(core).modelTurns.write(isPreview ? OWNER : askerId, question, passages),

    get brain() {
      return running(core).processes.brain;
    },

    async search(question, path, limit) {
      const found = await searchOnce(core, askerId, operation, question, path, limit);
      if (!found.isStale) return found;
      await catchUp(core);
      return searchOnce(core, askerId, operation, question, path, limit);
    },

    async file(path) {
      const { store, transfers } = core;
      const document = store.documents.at(path);
      if (!document || !isOnOffer(document, operation)) return undefined;
      const { verdict } = decideNow(store, standingOf(store, askerId), operation, document);
      return verdict === 'deny' ? undefined : transfers.draftFor(askerId, document);
    },

    documents(offset, count) {
      const { documents } = core.scopes.for(standingOf(core.store, askerId), operation);
      const uses = documents
        .slice(offset, offset + count)
        .map(({ id }) => ({ document: id, version: core.store.documents.get(id)?.hash ?? '' }))
        .filter((use) => currentDocument(core, use));
      return { uses, hasMore: offset + count < documents.length };
    },
  };
}
