import { bondStateOf, moveBond } from '../../actors/bonds.ts';
import { type Answer, errorReply, type Serving, serving } from '../../gate/served.ts';
import { isInGoodStanding } from '../../gate/standing.ts';
import { decideOnEntry } from '../../gate/subject.ts';
import type { BondState } from '../../machines/bond.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { ANYONE, type Envelope, type Reply } from '../../protocol/wire.ts';
import type { Card } from '../../store/cards.ts';
import { raiseKnockCard, requireRoom, waitingKnocks } from './knock-card.ts';
import type { Peering } from './parts.ts';
import { ownProfile, transportOf } from './profiles.ts';
import { verifyReferral } from './referrals.ts';

type Knock = Envelope<'bond.knock'>;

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
