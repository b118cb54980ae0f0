import { isInGoodStanding } from '../../gate/standing.ts';
import { currentKey } from '../../identity/key-log.ts';
import { isReferralSignedBy, writeReferral, type WholeReferral } from '../../identity/referral.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Peer } from '../../store/peers.ts';
import type { Peering } from './parts.ts';

export function refer(
  { identity }: Peering,
  subject: Peer,
  target: Peer,
): { referral: string; expires: number } {
  if (subject.id === target.id)
    throw new NuncioError('invalid-input', 'A peer cannot be referred to itself.');
  const unbonded = [subject, target].find((peer): boolean => !isInGoodStanding(peer));
  if (unbonded) throw new NuncioError('denied', `There is no bond with ${unbonded.name}.`);
  const expires = Date.now() + LIMITS.referralLifetimeMs;
  const terms = { referrer: identity.id, subject: subject.id, target: target.id, expires };
  return { referral: writeReferral(identity.signer, terms), expires };
}

/** Returns the referrer. Every fault gives one error, so that a stranger cannot learn who is bonded here. */
export function verifyReferral({ store }: Peering, referral: WholeReferral): Peer {
  const referrer = store.peers.get(referral.referrer);
  const remainingMs = referral.expires - Date.now();
  const isCurrent = remainingMs > 0 && remainingMs <= LIMITS.referralLifetimeMs + LIMITS.clockSkewMs;
  if (
    isCurrent &&
    isInGoodStanding(referrer) &&
    isReferralSignedBy(currentKey(referrer.profile.keys), referral)
  )
    return referrer;
  throw new NuncioError('referral-invalid');
}
