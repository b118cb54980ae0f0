import { setTimeout } from 'node:timers/promises';
import type { JobOutput } from '../protocol/jobs.ts';
import type { Operation } from '../protocol/terms.ts';
import { SECOND } from '../protocol/time.ts';
import type { IndexedDocument } from '../store/documents.ts';
import { running, type Core } from './core.ts';
import { currentDocument } from './exit-gate.ts';
import { scopeOf } from './scopes.ts';
import { decideNow, standingOf, viewFor } from './standing.ts';

const PATIENCE_FOR_REINDEX_MS = 2 * SECOND;

type Found = JobOutput<'vault', 'search'>;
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
    return document &&
      (isAskedFor?.(document) ?? true) &&
      decideNow(store, asker, operation, document).verdict !== 'deny'
      ? group
      : [];
  });
  return {
    passages: found.passages.filter((passage) => passages.includes(passage)),
    statistics: found.statistics,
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
