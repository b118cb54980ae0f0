import { principalOf } from '../../gate/principal.ts';
import { type Answer, type Serving, serving } from '../../gate/served.ts';
import { isInGoodStanding } from '../../gate/standing.ts';
import {
  inviteSigner,
  isInviteProved,
  newInviteSecret,
  proveInvite,
  writeInvite,
  type Invite,
} from '../../identity/invite.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Level } from '../../protocol/terms.ts';
import type { Envelope } from '../../protocol/wire.ts';
import type { IssuedInvite, Peer } from '../../store/peers.ts';
import { isPublicAddress } from '../../system/public-address.ts';
import { bondWithVerified } from './bonds.ts';
import type { Peering } from './parts.ts';
import { acceptProfile, ownProfile, transportOf } from './profiles.ts';
import { exchangeProfiles } from './send.ts';

export function issueInvite(
  core: Peering,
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

/** The same joiner may present it again, in case the first reply was lost. */
function provedInvite({ store, identity }: Peering, { from, body }: Envelope<'bond.join'>): IssuedInvite {
  const invite = store.invites.get(body.invite);
  if (!invite || !isInviteProved(body, identity.id, from)) throw new NuncioError('invite-unknown');
  if (invite.usedBy === from && isInGoodStanding(store.peers.get(from))) return invite;
  if (invite.usedBy) throw new NuncioError('invite-used');
  if (invite.expires <= Date.now()) throw new NuncioError('invite-expired');
  return invite;
}

/** The inviter's side. */
export const redeemInvite =
  (core: Peering): Serving<'bond.join'> =>
  (attempt, received) => {
    const { invites, peers, devices } = core.store;
    const envelope = received.accepted!;
    const { from, body } = envelope;
    const answer: Answer = { who: principalOf(from) };
    return {
      ...serving(core.store, attempt, received, answer),
      decide: () => provedInvite(core, envelope) && { verdict: 'allow', rules: ['invite:proved'] },
      act() {
        // Again inside the commit, since two joiners may have been decided at once.
        const invite = provedInvite(core, envelope);
        if (!invite.usedBy) {
          invites.save({ ...invite, usedBy: from });
          const issuedAfterRevocation =
            invite.created > (peers.get(from)?.since ?? devices.barredSince(from) ?? 0);
          bondWithVerified(core, from, body.profile, invite.level, {
            type: 'INVITE_PROVED',
            issuedAfterRevocation,
          });
        }
        answer.reply = acceptProfile(core, from, body.profile);
      },
    };
  };

/** The joiner's side. */
export async function join(core: Peering, invite: Invite, level: Level): Promise<Peer> {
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
