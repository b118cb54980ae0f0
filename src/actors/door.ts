import { advance } from '../machines/advance.ts';
import { bondMachine, type BondState } from '../machines/bond.ts';
import type { Decision } from '../policy/bond-engine.ts';
import { NuncioError } from '../protocol/errors.ts';
import { ANYONE, type Envelope, type Reply } from '../protocol/wire.ts';
import { errorReply } from './attempt.ts';
import type { Core } from './core.ts';
import { raiseKnockCard, requireRoom, waitingKnocks } from './knock-card.ts';
import { ownProfile, transportOf } from './profiles.ts';
import { verifyReferral } from './referrals.ts';
import { recordServed, type Sender } from './served-record.ts';
import { decideNow, isInGoodStanding, standingOf } from './standing.ts';

type Knock = Envelope<'bond.knock'>;

function challengeFor(core: Core, from: string): Extract<Reply, { outcome: 'challenge' }> {
  return {
    outcome: 'challenge',
    profile: ownProfile(core),
    challenge: core.challenges.issue({ from, to: core.identity.id }),
    bits: core.challenges.bitsNow(waitingKnocks(core).unreferred.length),
  };
}

function answerStranger(core: Core, knock: Knock, challenged: BondState): Reply {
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
    state: advance(bondMachine, challenged, { type: 'CHALLENGE_MET' })!,
    level: 'stranger',
    ceiling: null,
    profile: body.profile,
    transport: transportOf(body.profile),
    since: Date.now(),
    lastSeen: null,
  });
  return { outcome: 'pending', until: raiseKnockCard(core, knock, referrer).deadline };
}

function answer(core: Core, knock: Knock): { decision: Decision; reply: Reply } {
  const { store } = core;
  const known = store.peers.get(knock.from);
  const isFirst = knock.to === ANYONE;
  if (isInGoodStanding(known)) {
    const decision: Decision = { verdict: 'allow', rules: [`default:${known.level}`] };
    return { decision, reply: { outcome: 'bonded', profile: ownProfile(core) } };
  }
  const decision = decideNow(store, standingOf(store, knock.from), 'bond.request');
  const state = known?.state ?? (store.devices.barredSince(knock.from) ? 'revoked' : 'stranger');
  const card = state === 'approval-required' ? store.cards.openFor(knock.from)[0] : undefined;
  if (card && !isFirst) return { decision, reply: { outcome: 'pending', until: card.deadline } };
  // Only now, since a card that was waiting when knocks were turned off can still be approved.
  if (decision.verdict === 'deny') return { decision, reply: errorReply(new NuncioError('denied')) };
  const from = state === 'approval-required' ? advance(bondMachine, state, { type: 'EXPIRED' })! : state;
  const challenged = advance(bondMachine, from, { type: 'KNOCKED' });
  if (!challenged) throw new NuncioError('denied');
  return {
    decision,
    reply: isFirst ? challengeFor(core, knock.from) : answerStranger(core, knock, challenged),
  };
}

/** A stranger leaves no row until it has met the challenge. Call it inside the transaction that precedes the reply. */
export function serveVerifiedKnock(core: Core, sender: Sender, knock: Knock): Reply {
  const served = answer(core, knock);
  recordServed(core, sender, { message: knock, ...served });
  return served.reply;
}
