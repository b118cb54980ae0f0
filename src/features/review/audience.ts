import type { Parts } from '../../gate/parts.ts';
import { AGENT, type Principal, principalOf, supposedPeer } from '../../gate/principal.ts';
import type { Intents } from '../../gate/served.ts';
import { isOnOffer, nameOf, standingOf } from '../../gate/standing.ts';
import { prospect } from '../../gate/subject.ts';
import { rulesOver } from '../../policy/places.ts';
import type { Reads } from '../../protocol/catalog/vault.ts';
import { parentOf, selfAndAncestors } from '../../protocol/paths.ts';
import { type Level, READS } from '../../protocol/terms.ts';
import type { Document } from '../../store/documents.ts';
import type { Store } from '../../store/store.ts';
import { remembered } from '../../text/words.ts';
import type { AgentNeeds } from '../agents/surroundings.ts';
import type { Sharing } from '../sharing/parts.ts';

export type ReviewNeeds = AgentNeeds & Sharing & { intents: Intents };

export interface Named {
  name: string;
  who: Principal;
}

/** No rule names it, so it stands for whoever is bonded next. */
export function newcomer(level: Level | 'agent'): Named {
  if (level === 'agent') return { name: 'an agent', who: AGENT };
  const noun = level === 'trusted' || level === 'blocked' ? `${level} peer` : level;
  return { name: `a new ${noun}`, who: supposedPeer(level) };
}

export const NEWCOMERS = (['friend', 'trusted', 'device', 'agent'] as const).map(newcomer);

export const named = (store: Store, who: Principal): Named => ({ name: nameOf(store, who.id), who });

export const bondedPeers = (store: Store): Named[] =>
  store.peers.bondedIds().map((id) => named(store, principalOf(id)));

export const offeredDocuments = (store: Store): Document[] =>
  store.documents.all().filter((document) => isOnOffer(document, 'file.read'));

/** Where someone may have had as much of a document as goes without a card. */
function spentBudgets(store: Store): { peer: string; path: string }[] {
  const least = store.settings.get('limits.disclosureCharacters');
  return store.ledger.accountsNear(least).flatMap(({ peer, document: id }) => {
    const document = store.documents.get(id);
    const isSpent = document && store.ledger.told(peer, id, document.hash ?? '') >= least;
    return isSpent ? { peer, path: document.path } : [];
  });
}

/**
 * Gives each asker one who is decided alike at a path, so that only the few who differ are decided. Askers of one
 * standing differ only where one of these rules, or a spent budget, is about one of them.
 */
export function standIns(
  store: Store,
  askers: Named[],
  rules = store.rules.current(),
): (path: string) => Principal[] {
  const spenders = new Set(spentBudgets(store).map(({ peer }) => peer));
  const standings = askers.map(({ who }) => {
    const { level, ceiling } = standingOf(store, who);
    return spenders.has(who.id) ? who.id : `${level} ${ceiling ?? ''}`;
  });
  return (path) => {
    const singled = new Set(rulesOver(rules, path).map(({ subject }) => subject));
    const firsts = new Map<string, Principal>();
    return askers.map(({ who }, at) => {
      if (singled.has(who.id)) return who;
      if (!firsts.has(standings[at]!)) firsts.set(standings[at]!, who);
      return firsts.get(standings[at]!)!;
    });
  };
}

/**
 * Puts documents in groups that every decision treats alike, so that one of each is decided for all. A decision can
 * change only where a label or a rule begins, where someone may have spent the budget, or at one of `alsoAt`.
 */
export function grouping(store: Store, alsoAt: string[] = []): (documents: Document[]) => Document[][] {
  const { owner, floors, followed } = store.labels.current();
  const patterns = store.rules.current().map((rule) => rule.pattern);
  const places = new Set([
    ...owner.keys(),
    ...floors.keys(),
    ...followed.keys(),
    ...patterns,
    ...spentBudgets(store).map(({ path }) => path),
    ...alsoAt,
  ]);
  const nearest = remembered((folder) => selfAndAncestors(folder).find((place) => places.has(place)) ?? '');
  const keyOf = ({ path, declared, state }: Document): string =>
    `${declared} ${state === 'indexed'} ${places.has(path) ? path : nearest(parentOf(path))}`;
  return (documents) => [...Map.groupBy(documents, keyOf).values()];
}

export type Surveying = Pick<Parts, 'store' | 'gate'>;

/** Documents that are decided alike, with what the asker gets of each one. */
export interface Surveyed {
  alike: Document[];
  gets: Reads;
  rules: string[];
  isPaused: boolean;
}

/** Asks the gate about each way of reading each group of documents. */
export function readsOf(
  { store, gate }: Surveying,
  who: Principal,
  groups = grouping(store)(offeredDocuments(store)),
  ifResumed = false,
): Surveyed[] {
  return groups.map((alike) => {
    const surveyed: Surveyed = { alike, gets: [], rules: [], isPaused: false };
    for (const operation of READS.filter((read) => isOnOffer(alike[0]!, read))) {
      const explained = gate.explainDecision(who, prospect(store), { operation, path: alike[0]!.path });
      const { verdict, rules } = (ifResumed && explained.ifResumed) || explained.decision;
      const [allowed, asked] = [Number(verdict === 'allow'), Number(verdict === 'approval-required')];
      surveyed.gets.push({ operation, allowed, asked, of: 1 });
      surveyed.rules.push(...rules);
      surveyed.isPaused ||= explained.ifResumed !== undefined;
    }
    return surveyed;
  });
}

export function totalOf(parts: { gets: Reads; alike?: unknown[] }[]): Reads {
  const total = READS.map((operation) => ({ operation, allowed: 0, asked: 0, of: 0 }));
  for (const { gets, alike } of parts)
    for (const read of gets) {
      const sum = total.find(({ operation }) => operation === read.operation)!;
      for (const key of ['allowed', 'asked', 'of'] as const) sum[key] += read[key] * (alike?.length ?? 1);
    }
  return total;
}
