import type { PEER_METHODS, PeerView } from '../../protocol/catalog/peers.ts';
import { count, localTime, say, styled, table } from '../terminal.ts';
import { showUnreachable } from './relay.ts';
import type { Views } from './view.ts';

/** Sharing nothing is never silent. */
export function showSharing(level: string, visibleDocuments: number, vault: string): void {
  say(
    `A ${level === 'friend' ? 'friend' : `${level} peer`} would see ${count(visibleDocuments, 'document')} in ${vault}.`,
  );
  if (visibleDocuments > 0) return;
  say('To share a folder of the vault, or "." for all of it:');
  say(styled('cyan', `  nuncio label FOLDER ${level === 'friend' ? 'friends' : 'trusted'}`));
}

function showPeer({ peer }: { peer: PeerView }): void {
  const standing = peer.state === 'bonded' ? peer.level : peer.state;
  say(`${peer.name} is now ${standing}${peer.ceiling ? `, and sees up to ${peer.ceiling}` : ''}.`);
}

export const peerViews: Views<typeof PEER_METHODS> = {
  invite: {
    show({ invite, level, expires, hasPublicAddress, visibleDocuments, vault }) {
      say(`Send this to one person, privately. It works once, until ${localTime(expires)}:`);
      say();
      say(styled('cyan', `  nuncio join ${invite}`));
      say();
      if (!hasPublicAddress) showUnreachable();
      showSharing(level, visibleDocuments, vault);
    },
  },
  join: {
    show({ peer, visibleDocuments, vault }) {
      say(
        styled('green', `Bonded with ${peer.name}`),
        ` (${peer.id}), whom you grant the level ${peer.level}.`,
      );
      showSharing(peer.level, visibleDocuments, vault);
    },
  },
  'peers.list': {
    show({ peers }) {
      if (peers.length === 0) return say('No bonds yet. "nuncio invite" makes an invite for a friend.');
      const row = (peer: (typeof peers)[number]): string[] => [
        peer.name,
        peer.state === 'bonded' ? peer.level : peer.state,
        peer.route,
        peer.lastSeen ? localTime(peer.lastSeen) : 'never',
        peer.id,
      ];
      table(['NAME', 'LEVEL', 'ROUTE', 'LAST SEEN', 'ID'], peers.map(row));
    },
  },
  'peers.set': { show: showPeer },
  revoke: { show: showPeer },
};
