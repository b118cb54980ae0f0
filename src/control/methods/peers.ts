import { keepingAssertions } from '../../actors/assertions.ts';
import { revoke, setLevel } from '../../actors/bonds.ts';
import type { Core } from '../../actors/core.ts';
import { issueInvite, join } from '../../actors/invitations.ts';
import { savePeer } from '../../actors/profiles.ts';
import { catchUp } from '../../actors/reach.ts';
import { routesTo } from '../../actors/relays.ts';
import { tellDevices } from '../../devices/sending.ts';
import { readInvite } from '../../identity/invite.ts';
import type { PEER_METHODS, PeerView } from '../../protocol/catalog/peers.ts';
import type { Level } from '../../protocol/terms.ts';
import type { Peer } from '../../store/peers.ts';
import type { Handlers } from '../call.ts';
import { visibleAt } from './vault.ts';

function peerView({ id, name, level, state, ceiling, lastSeen }: Peer): PeerView {
  return { id, name, level, state, ceiling, lastSeen };
}

async function sharingAt(core: Core, level: Level): Promise<{ visibleDocuments: number; vault: string }> {
  await catchUp(core);
  return { visibleDocuments: visibleAt(core, level).length, vault: core.library.root };
}

export const peerHandlers: Handlers<typeof PEER_METHODS> = {
  invite: async (core, { level }) => ({
    ...issueInvite(core, level),
    level,
    ...(await sharingAt(core, level)),
  }),

  async join(core, { invite, level }) {
    const peer = await join(core, readInvite(invite), level);
    return { peer: peerView(peer), ...(await sharingAt(core, peer.level)) };
  },

  async 'peers.list'(core, { all }) {
    const peers = core.store.peers.all().filter((peer) => all || peer.state === 'bonded');
    const routes = await routesTo(core, peers);
    return { peers: peers.map((peer) => ({ ...peerView(peer), route: routes.get(peer.id) ?? 'offline' })) };
  },

  'peers.set'(core, { peer: name, level, ceiling }, caller) {
    return keepingAssertions(core.store, () => {
      const peer = setLevel(core, core.store.peers.resolve(name), level);
      tellDevices(core, { type: 'level', peer: peer.id, level }, caller.onBehalfOf);
      return {
        peer: peerView(
          ceiling ? savePeer(core, { ...peer, ceiling: ceiling === 'default' ? null : ceiling }) : peer,
        ),
      };
    });
  },

  revoke(core, { peer: name }) {
    const peer = revoke(core, core.store.peers.resolve(name));
    tellDevices(core, { type: 'revoke', peer: peer.id });
    return { peer: peerView(peer) };
  },
};
