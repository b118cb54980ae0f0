import type { Draft } from '../policy/draft.ts';
import type { Operation } from '../protocol/terms.ts';
import type { Document } from '../store/documents.ts';
import { running, type Core } from './core.ts';
import { currentDocument } from './exit-gate.ts';
import type { Reach } from './handlers/handler.ts';
import { searchInScope } from './scoped-search.ts';
import { decideNow, OWNER, standingOf } from './standing.ts';
import { prepareToolJob, runToolJob } from './tool-job.ts';

export { catchUp } from './scoped-search.ts';

/** A file that waits for its index is not, as its front matter may make it private. */
export function isOnOffer({ state }: Document, operation: Operation): boolean {
  return operation === 'file.read' ? state !== 'waiting' && state !== 'gone' : state === 'indexed';
}

export interface RequestReach extends Reach {
  /** Marks what a draft has from documents that the search read as open, so that no handler can forget to. */
  withCleared(draft: Draft): Draft;
}

export function reachFor(core: Core, askerId: string, operation: Operation, isPreview = false): RequestReach {
  const named = (path: string): Document | undefined =>
    core.names.resolve(standingOf(core.store, askerId), path);
  let cleared = new Map<number, string[]>();
  return {
    // A preview is the owner's doing, and spends none of the peer's quota.
    write: (question, extract) =>
      running(core).modelTurns.write(isPreview ? OWNER : askerId, question, extract),

    choose: (question, { passages, statistics }) =>
      running(core).meaning.choose(askerId, {
        question,
        passages: passages.map(({ hash: _hash, ...passage }) => passage),
        statistics,
      }),

    async search(question, path, limit) {
      const meant = path === undefined ? undefined : named(path);
      const isNamed = ({ id }: { id: number }): boolean => id === meant?.id;
      const found = await searchInScope(
        core,
        askerId,
        operation,
        question,
        path === undefined ? undefined : isNamed,
        limit,
      );
      cleared = found.cleared;
      return found;
    },

    withCleared(draft) {
      if (cleared.size === 0) return draft;
      return {
        ...draft,
        uses: draft.uses.map((use) => ({ ...use, cleared: cleared.get(use.document) })),
      } as Draft;
    },

    prepareTool: (name, input) => prepareToolJob(core, askerId, name, input),
    runTool: (job) => runToolJob(core, askerId, job),

    async file(path) {
      const { store, transfers } = core;
      const document = named(path);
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
