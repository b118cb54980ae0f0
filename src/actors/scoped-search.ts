import { setTimeout } from 'node:timers/promises';
import { clearedIn } from '../policy/cleared.ts';
import type { JobOutput } from '../protocol/jobs.ts';
import type { Operation } from '../protocol/terms.ts';
import { SECOND } from '../protocol/time.ts';
import type { IndexedDocument } from '../store/documents.ts';
import { running, type Core } from './core.ts';
import { currentDocument } from './exit-gate.ts';
import { isIn, scopeOf } from './scopes.ts';
import { decideNow, standingOf, viewFor } from './standing.ts';

const PATIENCE_FOR_REINDEX_MS = 2 * SECOND;

export type Found = JobOutput<'vault', 'search'> & {
  /** For each document that was read as an open one, what the exit gate may let through. */
  cleared: Map<number, string[]>;
};
type Filter = (document: IndexedDocument) => boolean;

/** Waits a moment for the index to catch up with a file that has just changed. */
export async function catchUp({ library }: Core): Promise<void> {
  await Promise.race([library.refresh(), setTimeout(PATIENCE_FOR_REINDEX_MS, undefined, { ref: false })]);
}

/** The Vault is not trusted to keep to the scope, so each passage is decided again before the Brain sees it. */
async function searchOnce(
  core: Core,
  askerId: string,
  operation: Operation,
  question: string,
  isAskedFor: Filter | undefined,
  limit: number | undefined,
): Promise<Found & { isStale: boolean }> {
  const { store } = core;
  const before = standingOf(store, askerId);
  const visible = core.scopes.for(before, operation);
  const scope = (isAskedFor ? scopeOf(visible.documents.filter(isAskedFor)) : visible).bitmap;
  const open = before.level === 'owner' ? scopeOf([]) : core.scopes.open();
  const input = { question, scope, open: open.bitmap, limit, view: viewFor(store, before) };
  const { processes, meaning } = running(core);
  // A ranked list for a tool or the owner has no reranker behind it, and goes by keywords.
  const found = await (limit ? processes.vault.call('search', input) : meaning.search(askerId, input));
  const asker = standingOf(store, askerId);
  const wasOpen = isIn(open);
  const cleared = new Map<number, string[]>();
  const passages = [
    ...Map.groupBy(found.passages, (passage) => `${passage.document} ${passage.hash}`).values(),
  ].flatMap((group) => {
    const { document: id, hash: version } = group[0]!;
    if (wasOpen(id)) cleared.set(id, [...new Set(group.flatMap(clearedIn))]);
    const document = currentDocument(core, { document: id, version, cleared: cleared.get(id) });
    return document &&
      (isAskedFor?.(document) ?? true) &&
      decideNow(store, asker, operation, document).verdict !== 'deny'
      ? group
      : [];
  });
  return {
    passages: found.passages.filter((passage) => passages.includes(passage)),
    statistics: found.statistics,
    cleared,
    isStale: passages.length < found.passages.length,
  };
}

/** Searches what the asker may see, and once more if a file changed under the first search. */
export async function searchInScope(...search: Parameters<typeof searchOnce>): Promise<Found> {
  const found = await searchOnce(...search);
  if (!found.isStale) return found;
  await catchUp(search[0]);
  return searchOnce(...search);
}
