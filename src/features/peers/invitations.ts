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
import { transportOf } from '../../identity/key-log.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Level } from '../../protocol/terms.ts';
import type { Envelope } from '../../protocol/wire.ts';
import type { IssuedInvite, Peer } from '../../store/peers.ts';
import { isPublicAddress } from '../../system/public-address.ts';
import { bondWithVerified } from './bonds.ts';
import { guestToInvite, guestUrl } from './guests.ts';
import type { Peering } from './parts.ts';
import { acceptProfile, ownProfile } from './profiles.ts';
import { exchangeProfiles } from './send.ts';

/** Hex, so that it never reads as a command-line flag. */
const idOfInvite = ({ publicKey }: IssuedInvite): string =>
  Buffer.from(publicKey, 'base64url').toString('hex', 0, 4);

export const viewOfInvite = (invite: IssuedInvite): Output<'invites.list'>['invites'][number] => {
  const { level, created, expires, guest = null } = invite;
  return { id: idOfInvite(invite), guest, level, created, expires };
};

export function unusedInvite({ store }: Peering, id: string): IssuedInvite {
  const invite = store.invites.unused().find((each) => idOfInvite(each) === id);
  if (invite) return invite;
  throw new NuncioError('not-found', `No unused invite has the id ${id}.`, '"nuncio invites" lists them.');
}

export function issueInvite(
  core: Peering,
  given?: Level,
  guestName?: string,
): Omit<Output<'invite'>, 'visibleDocuments' | 'vault'> {
  const { isRenewal, ...terms } =
    guestName === undefined
      ? { level: given ?? 'friend', isRenewal: undefined }
      : guestToInvite(core, guestName, given);
  const { transportKey, addresses: own } = ownProfile(core);
  const [secret, created] = [newInviteSecret(), Date.now()];
  const expires = created + LIMITS.inviteLifetimeMs;
  const issued = { ...terms, publicKey: inviteSigner(secret).publicKey, created, expires, usedBy: null };
  core.store.invites.save(issued);
  // A guest's way to the node is the page itself.
  const page = guestName === undefined ? undefined : new URL(guestUrl(core.store)!);
  const addresses = page ? [] : own;
  const invite = writeInvite({ id: core.identity.id, transportKey, secret, expires, addresses });
  return {
    ...viewOfInvite(issued),
    invite,
    link: page && `${page.href}#${invite}`,
    isRenewal,
    addresses,
    hasPublicAddress: page ? page.protocol === 'https:' : addresses.some(isPublicAddress),
  };
}

/** The same joiner may present it again, in case the first reply was lost. */
function provedInvite({ store, identity }: Peering, { from, body }: Envelope<'bond.join'>): IssuedInvite {
  const invite = store.invites.get(body.invite);
  if (!invite || !isInviteProved(body, identity.id, from)) throw new NuncioError('invite-unknown');
  const [node, guest] = [store.peers.get(from), store.peers.guestWith(from)];
  if (invite.usedBy === from && isInGoodStanding(node ?? guest)) return invite;
  if (invite.usedBy) throw new NuncioError('invite-used');
  if (invite.expires <= Date.now()) throw new NuncioError('invite-expired');
  // One key speaks for one bond.
  if (guest || (invite.peer && node)) throw new NuncioError('denied');
  return invite;
}

/** The inviter's side. */
export const redeemInvite =
  (core: Peering): Serving<'bond.join'> =>
  (attempt, received) => {
    const { invites, peers, devices } = core.store;
    const envelope = received.accepted!;
    const { from, body } = envelope;
    const answer: Answer = {};
    return {
      ...serving(core.store, attempt, received, answer),
      decide: () => provedInvite(core, envelope) && { verdict: 'allow', rules: ['invite:proved'] },
      act() {
        // Again inside the commit, since two joiners may have been decided at once.
        const invite = provedInvite(core, envelope);
        const id = invite.peer ?? from;
        answer.who = principalOf(id);
        if (!invite.usedBy) {
          invites.save({ ...invite, usedBy: from });
          const issuedAfterRevocation =
            invite.created > (peers.get(id)?.since ?? devices.barredSince(id) ?? 0);
          const guest = invite.guest ? { name: invite.guest, key: from } : undefined;
          bondWithVerified(
            core,
            id,
            body.profile,
            invite.level,
            { type: 'INVITE_PROVED', issuedAfterRevocation },
            guest,
          );
        }
        answer.reply = acceptProfile(core, id, body.profile);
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
