import { setTimeout } from 'node:timers/promises';
import { type Answer, type Serving, serving } from '../../gate/served.ts';
import { hasNode, isInGoodStanding } from '../../gate/standing.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { SECOND } from '../../protocol/time.ts';
import { keepFollowingUp } from './knocking.ts';
import type { Peering } from './parts.ts';
import { acceptProfile } from './profiles.ts';
import { checkBond, greet } from './send.ts';

const GREETED_AT_ONCE = 100;
const PAGE = 8;
const PAGE_PAUSE_MS = SECOND;

/** Returns whether it must be tried again: a peer that is away will greet this node, unless it no longer knows how. */
async function greetOne(core: Peering, id: string, hail = checkBond): Promise<boolean> {
  const { peers, facts } = core.store;
  const peer = core.running && peers.get(id);
  if (!hasNode(peer)) return false;
  try {
    await hail(core, peer);
    core.events.emit('greeted', id);
    return false;
  } catch (error) {
    core.log.debug({ err: error, peer: id }, 'a peer could not be greeted');
    // The node may have stopped meanwhile, and closed its store.
    return !!core.running && (peers.get(id)?.lastSeen ?? 0) <= (facts.get('profileChangedAt') ?? 0);
  }
}

export function greetSoon(core: Peering, id: string): void {
  core.retries.add(`greet ${id}`, () => greetOne(core, id));
}

/** Returns whether any must be tried again. It holds one page at a time, however many bonds there are. */
async function greetInTurn(
  core: Peering,
  silentSince: number,
  others: ReadonlySet<string>,
): Promise<boolean> {
  let isUnfinished = false;
  let after = '';
  while (core.running) {
    const page = core.store.peers.silentSince(silentSince, { after, count: PAGE });
    if (page.length === 0) break;
    after = page.at(-1)!;
    const ids = page.filter((id) => !others.has(id));
    if (ids.length === 0) continue;
    if ((await Promise.all(ids.map((id) => greetOne(core, id)))).includes(true)) isUnfinished = true;
    await setTimeout(PAGE_PAUSE_MS, undefined, { ref: false });
  }
  return isUnfinished;
}

/** The latest bonds are greeted at once. The rest share one slow retry, whose later rounds take only the silent. */
function greetBonds(core: Peering, whom: 'all' | 'silent'): void {
  const { peers, facts } = core.store;
  const latest = new Set(peers.latestBondedIds(GREETED_AT_ONCE));
  for (const id of latest) greetSoon(core, id);
  let isWholeRound = whom === 'all';
  core.retries.add('greet the rest', () => {
    const since = isWholeRound ? Number.MAX_SAFE_INTEGER : (facts.get('profileChangedAt') ?? 0);
    isWholeRound = false;
    return greetInTurn(core, since, latest);
  });
}

/** Gives every bond this node's current addresses and keys. */
export const greetEveryone = (core: Peering): void => greetBonds(core, 'all');

/** A peer that knows this node's profile already retries by itself, so a great many of those need no greeting. */
export const greetAtStart = (core: Peering): void => greetBonds(core, 'silent');

export function announceNewProfile(core: Peering): void {
  core.store.facts.set('profileChangedAt', Date.now());
  greetEveryone(core);
}

/** A greeting makes the peer try its waiting requests again, so it need not poll for the owner's answer. */
export function nudgeAsker(core: Peering, cardId: string): void {
  const card = core.running && core.store.cards.get(cardId);
  if (card && (card.kind === 'knock' || ['approved', 'denied', 'changed'].includes(card.state)))
    // A knocker has no bond until it asks again, so its refusal means nothing.
    void greetOne(core, card.asker, card.kind === 'knock' ? greet : checkBond);
}

export const hello =
  (core: Peering): Serving<'peer.hello'> =>
  (attempt, received) => {
    const { store } = core;
    const { from, body } = received.accepted!;
    const answer: Answer = {};
    const ends = serving(store, attempt, received, answer);
    return {
      ...ends,
      decide() {
        const peer = store.peers.get(attempt.who.id);
        if (!isInGoodStanding(peer)) throw new NuncioError('denied');
        return { verdict: 'allow', rules: [`default:${peer.level}`] };
      },
      act: () => (answer.reply = acceptProfile(core, attempt.who.id, body.profile)),
      close() {
        ends.close();
        // A greeting makes no bond. From a node that the owner knocked at, it is a reason to ask.
        keepFollowingUp(core, store.knocks.at(from));
      },
    };
  };
