import type { Peer } from '../store/peers.ts';
import type { Core } from './core.ts';
import { greet } from './courier.ts';

const AT_ONCE = 4;

/** A peer that is away is no fault: it greets this node when it comes back. */
async function greetQuietly(core: Core, peer: Peer | undefined): Promise<void> {
  if (!core.running || peer?.state !== 'bonded' || peer.level === 'blocked') return;
  try {
    await greet(core, peer);
    core.postbox.wake(peer.id);
  } catch (error) {
    core.log.debug({ err: error, peer: peer.id }, 'a peer could not be greeted');
  }
}

/** Gives every bond this node's current address and key. */
export async function greetEveryone(core: Core): Promise<void> {
  const ids = core.store.peers.bondedIds().values();
  const work = async (): Promise<void> => {
    for (const id of ids) if (core.running) await greetQuietly(core, core.store.peers.get(id));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}

/** A greeting makes the peer try its waiting requests again, so it need not poll for the owner's answer. */
export function nudgeAsker(core: Core, cardId: string): void {
  const card = core.running && core.store.cards.get(cardId);
  if (card && ['approved', 'denied', 'changed'].includes(card.state))
    void greetQuietly(core, core.store.peers.get(card.asker));
}
