import { isOnOffer } from '../actors/reach.ts';
import { AGENT, nameOf, standingOf } from '../actors/standing.ts';
import type { Asker } from '../policy/bond-engine.ts';
import { selfAndAncestors } from '../protocol/paths.ts';
import type { Level } from '../protocol/terms.ts';
import type { Document } from '../store/documents.ts';
import type { Store } from '../store/store.ts';

export interface Named {
  name: string;
  asker: Asker;
}

/** No rule names it, so it stands for whoever is bonded next. */
export function newcomer(store: Store, level: Level | typeof AGENT): Named {
  if (level === AGENT) return { name: 'an agent', asker: standingOf(store, AGENT) };
  const noun = level === 'trusted' || level === 'blocked' ? `${level} peer` : level;
  return { name: `a new ${noun}`, asker: { id: '', level } };
}

export const newcomers = (store: Store): Named[] =>
  (['friend', 'trusted', 'device', AGENT] as const).map((level) => newcomer(store, level));

export const named = (store: Store, id: string): Named => ({
  name: nameOf(store, id),
  asker: standingOf(store, id),
});

export const bondedPeers = (store: Store): Named[] => store.peers.bondedIds().map((id) => named(store, id));

export const offeredDocuments = (store: Store): Document[] =>
  store.documents.all().filter((document) => isOnOffer(document, 'file.read'));

/**
 * Documents in groups that every decision treats alike, so that one of each is decided for all. A decision
 * can change only where a label or a rule begins, or at one of `alsoAt`.
 */
export function alike(store: Store, documents: Document[], alsoAt: string[] = []): Document[][] {
  const { owner, floors, followed } = store.labels.current();
  const patterns = store.rules.current().map((rule) => rule.pattern);
  const places = new Set([...owner.keys(), ...floors.keys(), ...followed.keys(), ...patterns, ...alsoAt]);
  const keyOf = ({ path, declared, state }: Document): string =>
    [declared, state === 'indexed', selfAndAncestors(path).find((place) => places.has(place))].join();
  return [...Map.groupBy(documents, keyOf).values()];
}
