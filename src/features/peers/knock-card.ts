import { moveBond } from '../../actors/bonds.ts';
import type { CardKind } from '../../gate/call.ts';
import { isInGoodStanding } from '../../gate/standing.ts';
import { checkCode } from '../../identity/check-code.ts';
import { looksLike } from '../../policy/names.ts';
import { withoutSecrets } from '../../policy/redaction.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Envelope } from '../../protocol/wire.ts';
import type { Card } from '../../store/cards.ts';
import type { Peer } from '../../store/peers.ts';
import { bondWithVerified } from './bonds.ts';
import type { Peering } from './parts.ts';

const referrerOn = (card: Card): string | undefined => (card.call.input as { referrer?: string }).referrer;

export function waitingKnocks({ store }: Peering): { referred: Card[]; unreferred: Card[] } {
  const cards = store.cards.pendingOfKind('knock');
  return { referred: cards.filter(referrerOn), unreferred: cards.filter((card) => !referrerOn(card)) };
}

/** Referred knocks have places of their own, and no one referrer can fill those. */
export function requireRoom(core: Peering, referrer: Peer | undefined): void {
  const { referred, unreferred } = waitingKnocks(core);
  const isFull = referrer
    ? referred.length >= LIMITS.knockCards.referred ||
      referred.filter((card) => referrerOn(card) === referrer.id).length >= LIMITS.knockCards.perReferrer
    : unreferred.length >= LIMITS.knockCards.unreferred;
  if (isFull) throw new NuncioError('too-many-cards', 'Too many knocks are waiting at that node.');
}

export function raiseKnockCard(
  core: Peering,
  { from, body }: Envelope<'bond.knock'>,
  referrer: Peer | undefined,
): Card {
  const claimed = body.profile.name;
  const namesake = core.store.peers.all().find((peer) => looksLike(peer.name, claimed));
  const shows = {
    'Claimed name, which nobody has checked': claimed,
    Warning: namesake && `This is not your peer ${namesake.name} (${namesake.id}).`,
    Note: withoutSecrets(body.note),
    'Check code': checkCode(core.identity.id, from),
    'Referred by': referrer && `${referrer.name} (${referrer.id})`,
  };
  return core.approvals.raise({
    kind: 'knock',
    asker: from,
    summary: `A stranger asks for a bond${referrer ? `, referred by ${referrer.name}` : ''}.`,
    call: { method: 'bond.request', input: referrer ? { referrer: referrer.id } : {} },
    reason: 'Approving makes it a friend. Compare the check code with its owner first.',
    fingerprint: 'standing',
    shows: Object.entries(shows).flatMap(([title, text]) => (text ? [{ title, text }] : [])),
  });
}

function knockFingerprint({ store }: Peering, card: Card): string | undefined {
  const referrer = referrerOn(card);
  const isStanding =
    store.peers.get(card.asker)?.state === 'approval-required' &&
    (!referrer || isInGoodStanding(store.peers.get(referrer)));
  return isStanding ? 'standing' : undefined;
}

export const knockCards = (core: Peering): CardKind => ({
  fingerprint: (card) => knockFingerprint(core, card),
  onApproved: ({ asker }) =>
    bondWithVerified(core, asker, core.store.peers.get(asker)!.profile, 'friend', { type: 'APPROVED' }),
  onDenied({ asker }) {
    const { peers } = core.store;
    const state = moveBond(core, asker, { type: 'REFUSED' });
    if (state) peers.save({ ...peers.get(asker)!, state, since: Date.now() });
  },
});

/** Voids the knocks whose ground has gone. One that is left without a card is a stranger again, and has no row. */
export function settleKnocks(core: Peering): void {
  const { peers, cards } = core.store;
  for (const card of cards.pendingOfKind('knock')) {
    if (!knockFingerprint(core, card))
      core.approvals.withdraw(card, 'The knocker or its referrer no longer stands as the card showed.');
  }
  for (const peer of peers.awaitingApproval()) {
    if (
      peer.level !== 'blocked' &&
      cards.openFor(peer.id).length === 0 &&
      moveBond(core, peer.id, { type: 'EXPIRED' })
    )
      peers.forget(peer.id);
  }
}
