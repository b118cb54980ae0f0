import { moveBond, bondStateOf } from '../../actors/bonds.ts';
import type { CardKind } from '../../gate/call.ts';
import { type Answer, errorReply, type Serving, serving } from '../../gate/served.ts';
import { hasNode, isInGoodStanding } from '../../gate/standing.ts';
import { decideOnEntry } from '../../gate/subject.ts';
import { currentKey, checkCode, transportOf } from '../../identity/key-log.ts';
import { isReferralSignedBy, writeReferral, type WholeReferral } from '../../identity/referral.ts';
import type { BondState } from '../../machines/bond.ts';
import { withoutSecrets } from '../../policy/redaction.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { type Envelope, ANYONE, type Reply } from '../../protocol/wire.ts';
import type { Card } from '../../store/cards.ts';
import type { Peer } from '../../store/peers.ts';
import { looksLike, bondWithVerified } from './bonds.ts';
import type { Peering } from './parts.ts';
import { ownProfile } from './profiles.ts';

type Knock = Envelope<'bond.knock'>;

export function refer(
  { identity }: Peering,
  subject: Peer,
  target: Peer,
): { referral: string; expires: number } {
  if (subject.id === target.id)
    throw new NuncioError('invalid-input', 'A peer cannot be referred to itself.');
  const unbonded = [subject, target].find((peer): boolean => !hasNode(peer));
  if (unbonded) throw new NuncioError('denied', `There is no bond with a node named ${unbonded.name}.`);
  const expires = Date.now() + LIMITS.referralLifetimeMs;
  const terms = { referrer: identity.id, subject: subject.id, target: target.id, expires };
  return { referral: writeReferral(identity.signer, terms), expires };
}

/** Returns the referrer. Every fault gives one error, so that a stranger cannot learn who is bonded here. */
function verifyReferral({ store }: Peering, referral: WholeReferral): Peer {
  const referrer = store.peers.get(referral.referrer);
  const remainingMs = referral.expires - Date.now();
  const isCurrent = remainingMs > 0 && remainingMs <= LIMITS.referralLifetimeMs + LIMITS.clockSkewMs;
  if (isCurrent && hasNode(referrer) && isReferralSignedBy(currentKey(referrer.profile.keys), referral))
    return referrer;
  throw new NuncioError('referral-invalid');
}

const referrerOn = (card: Card): string | undefined => (card.call.input as { referrer?: string }).referrer;

function waitingKnocks({ store }: Peering): { referred: Card[]; unreferred: Card[] } {
  const cards = store.cards.pendingOfKind('knock');
  return { referred: cards.filter(referrerOn), unreferred: cards.filter((card) => !referrerOn(card)) };
}

/** Referred knocks have places of their own, and no one referrer can fill those. */
function requireRoom(core: Peering, referrer: Peer | undefined): void {
  const { referred, unreferred } = waitingKnocks(core);
  const isFull = referrer
    ? referred.length >= LIMITS.knockCards.referred ||
      referred.filter((card) => referrerOn(card) === referrer.id).length >= LIMITS.knockCards.perReferrer
    : unreferred.length >= LIMITS.knockCards.unreferred;
  if (isFull) throw new NuncioError('too-many-cards', 'Too many knocks are waiting at that node.');
}

function raiseKnockCard(core: Peering, { from, body }: Knock, referrer: Peer | undefined): Card {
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

function challengeFor(core: Peering, from: string): Extract<Reply, { outcome: 'challenge' }> {
  return {
    outcome: 'challenge',
    profile: ownProfile(core),
    challenge: core.challenges.issue({ from, to: core.identity.id }),
    bits: core.challenges.bitsNow(waitingKnocks(core).unreferred.length),
  };
}

function answerStranger(core: Peering, knock: Knock, challenged: BondState): Reply {
  const { from, to, body } = knock;
  const referrer = body.referral && verifyReferral(core, { ...body.referral, subject: from, target: to });
  if (referrer || body.work) requireRoom(core, referrer);
  if (!referrer) {
    const challenge = challengeFor(core, from);
    if (!body.work || !core.challenges.spend(knock, body.work, challenge.bits)) return challenge;
  }
  core.store.peers.save({
    id: from,
    // No peer may take an id as its name, so a stranger's row is in nobody's way.
    name: from,
    state: moveBond(core, from, { type: 'CHALLENGE_MET' }, challenged)!,
    level: 'stranger',
    ceiling: null,
    profile: body.profile,
    transport: transportOf(body.profile),
    since: Date.now(),
    lastSeen: null,
  });
  return { outcome: 'pending', until: raiseKnockCard(core, knock, referrer).deadline };
}

const waitingCard = ({ store }: Peering, { from, to }: Knock): Card | undefined =>
  to !== ANYONE && bondStateOf(store, from) === 'approval-required'
    ? store.cards.openFor(from)[0]
    : undefined;

function answerKnock(core: Peering, knock: Knock): Reply {
  const { from } = knock;
  if (isInGoodStanding(core.store.peers.get(from))) return { outcome: 'bonded', profile: ownProfile(core) };
  const card = waitingCard(core, knock);
  if (card) return { outcome: 'pending', until: card.deadline };
  const challenged = moveBond(core, from, { type: 'KNOCKED' }, moveBond(core, from, { type: 'EXPIRED' }));
  if (!challenged) throw new NuncioError('denied');
  return knock.to === ANYONE ? challengeFor(core, from) : answerStranger(core, knock, challenged);
}

/** A stranger leaves no row until it has met the challenge. */
export const knockAtDoor =
  (core: Peering): Serving<'bond.knock'> =>
  (attempt, received) => {
    const knock = received.accepted!;
    const answer: Answer = { reply: errorReply(new NuncioError('denied')) };
    return {
      ...serving(core.store, attempt, received, answer),
      decide() {
        if (core.store.peers.guestWith(knock.from)) throw new NuncioError('denied');
        const known = core.store.peers.get(knock.from);
        if (isInGoodStanding(known)) return { verdict: 'allow', rules: [`default:${known.level}`] };
        // A card that was waiting when knocks were turned off can still be approved.
        const card = waitingCard(core, knock);
        return card
          ? { verdict: 'challenge', rules: [`card:${card.id}`] }
          : decideOnEntry(core.store, attempt.who, { operation: 'bond.request' });
      },
      act: () => (answer.reply = answerKnock(core, knock)),
    };
  };
