import type { Decision } from '../policy/bond-engine.ts';
import type { Operation } from '../protocol/terms.ts';
import type { Document } from '../store/documents.ts';
import type { Core } from './core.ts';
import { catchUp, isOnOffer } from './reach.ts';
import { decideNow, standingOf } from './standing.ts';

/**
 * Decides a request that names a path. Nothing, where the asker must not learn whether the file exists:
 * only a document that it can list anyway is refused aloud.
 */
export async function decideNamed(
  core: Core,
  asker: string,
  operation: Operation,
  path: string,
): Promise<Decision | undefined> {
  const { store, library } = core;
  const decide = (document: Document, about = operation): Decision =>
    decideNow(store, standingOf(store, asker), about, document);
  const isSettled = (document: Document): boolean =>
    document.state !== 'waiting' && library.isUnchangedOnDisk(document);

  await library.settle();
  let document = core.names.resolve(standingOf(store, asker), path);
  if (!document || document.state === 'gone') return undefined;
  if (decide(document).verdict !== 'deny' && !isSettled(document)) {
    await catchUp(core);
    document = store.documents.at(document.path);
  }
  if (!document || !isOnOffer(document, operation)) return undefined;
  const decision = decide(document);
  const isListed = document.state === 'indexed' && decide(document, 'metadata.read').verdict === 'allow';
  return (decision.verdict !== 'deny' || isListed) && isSettled(document) ? decision : undefined;
}
