import {
  inviteSigner,
  isInviteProved,
  newInviteSecret,
  proveInvite,
  writeInvite,
  type Invite,
} from '../identity/invite.ts';
import { NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import type { Level } from '../protocol/terms.ts';
import type { Envelope } from '../protocol/wire.ts';
import type { Peer } from '../store/peers.ts';
import { isPublicAddress } from '../system/public-address.ts';
import { bondWithVerified } from './bonds.ts';
import type { Core } from './core.ts';
import { exchangeProfiles } from './courier.ts';
import { ownProfile, transportOf } from './profiles.ts';
import { isInGoodStanding } from './standing.ts';

export function issueInvite(
  core: Core,
  level: Level,
): { invite: string; expires: number; addresses: string[]; hasPublicAddress: boolean } {
  const { transportKey, addresses } = ownProfile(core);
  const secret = newInviteSecret();
  const created = Date.now();
  const expires = created + LIMITS.inviteLifetimeMs;
  core.store.invites.save({
    publicKey: inviteSigner(secret).publicKey,
    level,
    created,
    expires,
    usedBy: null,
  });
  return {
    invite: writeInvite({ id: core.identity.id, transportKey, secret, expires, addresses }),
    expires,
    addresses,
    hasPublicAddress: addresses.some(isPublicAddress),
  };
}

/** The inviter's side. The same joiner may present it again, in case the first reply was lost. */
export function redeemVerifiedJoin(core: Core, { from, body }: Envelope<'bond.join'>): Peer {
  const { invites, peers } = core.store;
  const invite = invites.get(body.invite);
  if (!invite || !isInviteProved(body, core.identity.id, from)) throw new NuncioError('invite-unknown');
  const known = peers.get(from);
  if (invite.usedBy === from && isInGoodStanding(known)) return known;
  if (invite.usedBy) throw new NuncioError('invite-used');
  if (invite.expires <= Date.now()) throw new NuncioError('invite-expired');
  invites.save({ ...invite, usedBy: from });
  const issuedAfterRevocation = invite.created > (known?.since ?? core.store.devices.barredSince(from) ?? 0);
  return bondWithVerified(core, from, body.profile, invite.level, {
    type: 'INVITE_PROVED',
    issuedAfterRevocation,
  });
}

/** The joiner's side. */
export async function join(core: Core, invite: Invite, level: Level): Promise<Peer> {
  if (invite.id === core.identity.id)
    throw new NuncioError('invalid-input', "That is this node's own invite.", 'Send it to your friend.');
  if (invite.expires <= Date.now()) throw new NuncioError('invite-expired', undefined, 'Ask for a new one.');
  const known = core.store.peers.get(invite.id);
  if (known?.level === 'blocked')
    throw new NuncioError(
      'denied',
      `${known.name} is blocked.`,
      `Lift that first: nuncio peers set ${known.id} friend`,
    );
  if (known?.state === 'bonded' && core.store.invites.get(inviteSigner(invite.secret).publicKey)) {
    throw new NuncioError('invite-used', `This node has already joined ${known.name} with that invite.`);
  }
  const contact = { id: invite.id, transport: transportOf(invite), addresses: invite.addresses };
  const body = { profile: ownProfile(core), ...proveInvite(invite, core.identity.id) };
  const profile = await exchangeProfiles(core, contact, { intent: 'bond.join', body }, 'owner');
  return core.store.database.transaction(() => {
    core.store.invites.save({
      publicKey: body.invite,
      level,
      created: Date.now(),
      expires: invite.expires,
      usedBy: core.identity.id,
    });
    return bondWithVerified(core, invite.id, profile, level, { type: 'OWNER_JOINED' });
  });
}
