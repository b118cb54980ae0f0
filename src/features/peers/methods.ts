import { keepingAssertions } from '../../gate/assertions.ts';
import type { Handlers } from '../../gate/call.ts';
import { hasNode, isGuest } from '../../gate/standing.ts';
import { readInvite } from '../../identity/invite.ts';
import { checkCode } from '../../identity/key-log.ts';
import { readReferral } from '../../identity/referral.ts';
import type { Input } from '../../protocol/catalog/catalog.ts';
import type { Targets } from '../../protocol/catalog/method.ts';
import type { PEER_METHODS, PeerView } from '../../protocol/catalog/peers.ts';
import { asNuncioError } from '../../protocol/errors.ts';
import type { Level } from '../../protocol/terms.ts';
import type { Peer } from '../../store/peers.ts';
import { visibleAt } from '../sharing/methods.ts';
import { rename, revoke, setLevel } from './bonds.ts';
import { tellDevices } from './devices.ts';
import { settleKnocks, refer } from './door.ts';
import { issueInvite, join, unusedInvite, viewOfInvite } from './invitations.ts';
import { knock } from './knocking.ts';
import type { Peering } from './parts.ts';
import { savePeer } from './profiles.ts';
import { routesTo } from './relays.ts';
import { checkBond } from './send.ts';

const CHECKED_AT_ONCE = 16;

function peerView(core: Peering, peer: Peer): PeerView {
  const { id, name, level, state, ceiling, lastSeen } = peer;
  return {
    id,
    name,
    level,
    state,
    ceiling,
    lastSeen,
    refusedSince: core.store.facts.get('refusedSince')?.[id] ?? null,
    isGuest: isGuest(peer),
    needsLink: peer.guestKey === '',
    checkCode: checkCode(core.identity.id, id),
  };
}

function sharingAt(core: Peering, level: Level, peer?: Peer): { visibleDocuments: number; vault: string } {
  return { visibleDocuments: visibleAt(core, level, peer).documents.length, vault: core.documents.root };
}

export const peerHandlers: Handlers<Peering, typeof PEER_METHODS> = {
  async invite(core, { level, guest }) {
    await core.documents.catchUp();
    return () => {
      const issued = issueInvite(core, level, guest);
      const renewed = issued.isRenewal ? core.store.peers.named(issued.guest!) : undefined;
      return { ...issued, ...sharingAt(core, issued.level, renewed) };
    };
  },

  'invites.list': ({ store }) => ({ invites: store.invites.unused().map(viewOfInvite) }),

  'invites.cancel'(core, { id }) {
    const invite = unusedInvite(core, id);
    core.store.invites.cancel(invite);
    return { invite: viewOfInvite(invite) };
  },

  async join(core, { invite, level }) {
    const read = readInvite(invite);
    await core.documents.catchUp();
    const peer = await join(core, read, level);
    return { peer: peerView(core, peer), ...sharingAt(core, peer.level) };
  },

  async 'peers.list'(core, { all }) {
    const peers = core.store.peers.all().filter((peer) => all || peer.state === 'bonded');
    const routes = await routesTo(core, peers);
    return {
      peers: peers.map((peer) => ({ ...peerView(core, peer), route: routes.get(peer.id) ?? 'offline' })),
    };
  },

  async 'peers.check'(core, { peer: only }, { signal }) {
    const { peers } = core.store;
    const checked = (only ? [peers.resolve(only)] : peers.all()).filter(hasNode);
    const [waiting, silent] = [checked.values(), new Set<string>()];
    const work = async (): Promise<void> => {
      for (const peer of waiting) {
        if (signal.aborted) return;
        await checkBond(core, peer).catch(
          (error: unknown) => asNuncioError(error).code === 'denied' || silent.add(peer.id),
        );
      }
    };
    await Promise.all(Array.from({ length: CHECKED_AT_ONCE }, work));
    return {
      peers: checked.map(({ id }) => ({ ...peerView(core, peers.get(id)!), hasAnswered: !silent.has(id) })),
    };
  },

  async knock(core, { address, level, note, referral }) {
    const { id, peer, state, until } = await knock(core, {
      address,
      level,
      note,
      referral: referral === undefined ? undefined : readReferral(referral),
    });
    return { outcome: state, request: id, id: peer, checkCode: checkCode(core.identity.id, peer), until };
  },

  refer(core, { peer, to }) {
    const [subject, target] = [core.store.peers.resolve(peer), core.store.peers.resolve(to)];
    return { ...refer(core, subject, target), peer: subject.name, to: target.name };
  },

  'peers.rename': (core, { peer, name }) => ({
    peer: peerView(core, rename(core, core.store.peers.resolve(peer), name)),
  }),

  'peers.set'(core, { peer: name, level, ceiling }, caller) {
    return keepingAssertions(core.store, () => {
      const peer = setLevel(core, core.store.peers.resolve(name), level);
      settleKnocks(core);
      tellDevices(core, { type: 'level', peer: peer.id, level }, caller.onBehalfOf);
      return {
        peer: peerView(
          core,
          ceiling ? savePeer(core, { ...peer, ceiling: ceiling === 'default' ? null : ceiling }) : peer,
        ),
      };
    });
  },

  revoke(core, { peer: name }) {
    const peer = revoke(core, core.store.peers.resolve(name));
    settleKnocks(core);
    tellDevices(core, { type: 'revoke', peer: peer.id });
    return { peer: peerView(core, peer) };
  },
};

export const peerTargets = {
  peer: ({ store }, input: { peer: string }) => {
    const { id, name, state, level, ceiling, since } = store.peers.resolve(input.peer);
    return { shown: `${name} (${id}) is ${state}, at level ${level}.`, bound: [ceiling, since] };
  },

  invite: ({ store }, { guest }: Input<'invite'>) => {
    const known = guest === undefined ? undefined : store.peers.named(guest);
    const shown = known
      ? `A new link for ${known.name} ends the one in use, and whoever opens it is ${known.name}.`
      : '';
    return { shown, bound: [known?.id, known?.state, known?.level] };
  },

  referral: ({ store }, { peer, to }: Input<'refer'>) => {
    const [subject, target] = [store.peers.resolve(peer), store.peers.resolve(to)];
    return {
      shown: `You would vouch for ${subject.name} (${subject.id}) to ${target.name} (${target.id}).`,
      bound: [subject, target].map(({ state, level, since }) => [state, level, since]),
    };
  },
} satisfies Targets<Peering>;
