import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { PEER_METHODS, PeerView } from '../../../protocol/catalog/peers.ts';
import { EXIT } from '../invocation.ts';
import { readSecret } from '../prompts.ts';
import { showQrCode } from '../qr-code.ts';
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

function showCheckCode(code: string): void {
  say('Check code: ', styled('bold', code), '. Its owner should see the same.');
}

function showJoined({ peer, visibleDocuments, vault }: Output<'join'>): void {
  say(styled('green', `Bonded with ${peer.name}`), ` (${peer.id}), whom you grant the level ${peer.level}.`);
  showCheckCode(peer.checkCode);
  showSharing(peer.level, visibleDocuments, vault);
}

export const peerViews: Views<typeof PEER_METHODS> = {
  invite: {
    show({ invite, level, expires, hasPublicAddress, visibleDocuments, vault }) {
      say(`Send this to one person, privately. It works once, until ${localTime(expires)}:`);
      say();
      say(styled('cyan', `  nuncio join ${invite}`));
      say();
      showQrCode(invite);
      if (!hasPublicAddress) showUnreachable();
      showSharing(level, visibleDocuments, vault);
    },
  },
  join: {
    show: showJoined,
    optional: ['invite'],
    // A shell splits a wrapped invite into several words.
    extend: (command) =>
      void command.argument(
        '[rest...]',
        'More of the invite. With none of it, or "-", it is read from standard input.',
      ),
    async run(client, { invite, rest, ...options }, invocation) {
      const text =
        !invite || invite === '-' ? await readSecret('invite') : [invite, ...(rest as string[])].join(' ');
      invocation.report(await client.call('join', { ...options, invite: text }), showJoined);
      return EXIT.done;
    },
  },
  knock: {
    show({ outcome, request, id, checkCode, until }) {
      if (outcome === 'pending')
        say(
          `Pending: it waits for the owner of ${id}, until ${localTime(until)}. The bond is made by itself, or follow it with: nuncio wait ${request}`,
        );
      else say(outcome === 'bonded' ? `Bonded with ${id}.` : 'Denied.');
      showCheckCode(checkCode);
    },
    exit: ({ outcome }) =>
      outcome === 'pending' ? EXIT.waiting : outcome === 'bonded' ? EXIT.done : EXIT.failed,
  },
  refer: {
    show({ referral, expires, peer, to }) {
      say(`Send this to ${peer}, with the address of ${to}. It works until ${localTime(expires)}:`);
      say();
      say(styled('cyan', `  nuncio knock ADDRESS --referral ${referral}`));
    },
  },
  'peers.rename': { show: ({ peer }) => say(`${peer.id} is now called ${peer.name}.`) },
  'peers.list': {
    show({ peers }) {
      if (peers.length === 0) return say('No bonds yet. "nuncio invite" makes an invite for a friend.');
      const row = (peer: (typeof peers)[number]): string[] => [
        peer.name,
        peer.state === 'bonded' ? peer.level : peer.state,
        peer.route,
        peer.lastSeen ? localTime(peer.lastSeen) : 'never',
        peer.checkCode,
        peer.id,
      ];
      table(['NAME', 'LEVEL', 'ROUTE', 'LAST SEEN', 'CHECK CODE', 'ID'], peers.map(row));
    },
  },
  'peers.set': { show: showPeer },
  revoke: { show: showPeer },
};
