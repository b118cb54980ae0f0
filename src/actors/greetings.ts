import type { Core } from './core.ts';
import { greet } from './courier.ts';

const GREETED_AT_START = 100;

/** Returns whether it must be tried again: a peer that is away will greet this node, unless it no longer knows how. */
async function greetOne(core: Core, id: string): Promise<boolean> {
  const { peers, facts } = core.store;
  const peer = core.running && peers.get(id);
  if (peer?.state !== 'bonded' || peer.level === 'blocked') return false;
  try {
    await greet(core, peer);
    core.events.emit('greeted', id);
    return false;
  } catch (error) {
    core.log.debug({ err: error, peer: id }, 'a peer could not be greeted');
    return (peers.get(id)?.lastSeen ?? 0) <= (facts.get('profileChangedAt') ?? 0);
  }
}

export function greetSoon(core: Core, id: string): void {
  core.errands.add(`greet ${id}`, () => greetOne(core, id));
}

/** Gives every bond this node's current addresses and keys. */
export function greetEveryone(core: Core): void {
  for (const id of core.store.peers.bondedIds()) greetSoon(core, id);
}

/** A peer that knows this node's profile already retries by itself, so a great many of those need no greeting. */
export function greetAtStart(core: Core): void {
  const { peers, facts } = core.store;
  for (const id of peers.latestOrSilentSince(GREETED_AT_START, facts.get('profileChangedAt') ?? 0))
    greetSoon(core, id);
}

export function announceNewProfile(core: Core): void {
  core.store.facts.set('profileChangedAt', Date.now());
  greetEveryone(core);
}

/** A greeting makes the peer try its waiting requests again, so it need not poll for the owner's answer. */
export function nudgeAsker(core: Core, cardId: string): void {
  const card = core.running && core.store.cards.get(cardId);
  if (card && (card.kind === 'knock' || ['approved', 'denied', 'changed'].includes(card.state)))
    void greetOne(core, card.asker);
}
