import { obstaclesOf } from '../../../protocol/bond-standing.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { PeerView, RelayStatus } from '../../../protocol/catalog/peers.ts';
import { howMuchOf, WAYS } from '../../../protocol/told.ts';
import type { Views } from '../define.ts';
import { EXIT } from '../invocation.ts';
import { readSecret } from '../prompts.ts';
import { drawQrCode, showQrCode, count, localTime, quote, say, styled, table } from '../terminal.ts';

/** Sharing nothing is never silent. */
export function showSharing(
  level: string,
  visibleDocuments: number,
  vault: string,
  lead = `A ${level === 'friend' ? 'friend' : `${level} peer`} would see`,
): void {
  say(`${lead} ${count(visibleDocuments, 'document')} in ${vault}.`);
  if (visibleDocuments > 0) return;
  say('To share a folder of the vault, or "." for all of it:');
  say(styled('cyan', `  nuncio label FOLDER ${level === 'friend' ? 'friends' : 'trusted'}`));
}

const standingOf = (peer: PeerView): string => obstaclesOf(peer).join(' and ') || peer.level;

function showTold({ peer, documents, messages, hasOlder, unreadArchives }: Output<'told'>): void {
  if (documents.length + messages.length === 0) say(`Nothing has left for ${peer}.`);
  if (documents.length > 0)
    table(
      ['DOCUMENT', 'TOLD', 'FORMERLY'],
      documents.map((each) => [
        each.isGone ? `${each.path} (gone)` : each.path,
        howMuchOf(each),
        each.formerly.join(', '),
      ]),
    );
  for (const { time, way, asked, text, paths, size, fetched } of messages) {
    say(
      styled('dim', `${localTime(Date.parse(time))} `),
      styled('bold', WAYS[way]),
      asked ? `: ${asked}` : '',
    );
    if (text) quote(text);
    if (way !== 'listing') for (const path of paths) say(styled('dim', '  from: '), path);
    if (size !== undefined) say(styled('dim', `  ${fetched} of ${size} bytes fetched`));
  }
  if (hasOlder) say(`For older messages, add: --before ${messages.at(-1)!.sequence}`);
  for (const file of unreadArchives) say(styled('yellow', `Left out, as it cannot be read: ${file}`));
}

function showPeer({ peer }: { peer: PeerView }): void {
  say(`${peer.name} is now ${standingOf(peer)}${peer.ceiling ? `, and sees up to ${peer.ceiling}` : ''}.`);
}

function showCheckCode(code: string): void {
  say('Check code: ', styled('bold', code), '. Its owner should see the same.');
}

function showJoined({ peer, visibleDocuments, vault }: Output<'join'>): void {
  say(styled('green', `Bonded with ${peer.name}`), ` (${peer.id}), whom you grant the level ${peer.level}.`);
  showCheckCode(peer.checkCode);
  showSharing(peer.level, visibleDocuments, vault);
}

const MEANINGS = {
  reserved: 'Friends can reach this node through it.',
  unreachable: 'It does not answer. The node keeps trying.',
  refused: 'Its owner must run "nuncio relay serve" and keep the bond. The node keeps trying.',
  unbonded: 'It is revoked or blocked. "nuncio relay drop" forgets it.',
};

function showRelays({ isServing, served, relays }: RelayStatus): void {
  if (isServing) say(`This node relays for its bonds. Using it now: ${served.join(', ') || 'none'}.`);
  else say('This node relays for no one.');
  if (relays.length === 0) return say('It uses no relay.');
  table(
    ['RELAY', 'STATE', 'MEANING'],
    relays.map(({ name, state }) => [name, state, MEANINGS[state]]),
  );
}

function showUnreachable(): void {
  say(styled('yellow', 'None of the addresses in this invite can be reached from outside your network.'));
  say('For a friend elsewhere, do one of these and make a new invite:');
  say('  use a reachable friend as a relay  nuncio relay use PEER');
  say('  forward a port and announce it     nuncio config set network.announce /dns4/HOST/tcp/PORT');
  say('  ask the router for a port by UPnP  nuncio config set network.upnp true');
  say();
}

function showGuestLink(made: Output<'invite'>, link: string): void {
  const { guest, expires, isRenewal, hasPublicAddress, level, visibleDocuments, vault } = made;
  if (isRenewal) say(`${guest}'s old link has stopped working. The rules and the budget are kept.`);
  say(`Send this to ${guest}, privately. It works once, until ${localTime(expires)}:`);
  say();
  say(styled('cyan', `  ${link}`));
  say();
  drawQrCode(link);
  if (!hasPublicAddress) {
    say(styled('yellow', 'This link is not HTTPS, so it opens only on this machine.'));
    say('For a guest elsewhere, put an HTTPS proxy in front (docs/guests.md), name it, and make a new link:');
    say('  nuncio config set guests.publicUrl https://ask.example.org');
    say();
  }
  showSharing(level, visibleDocuments, vault, `${guest} can draw on`);
}

export const peerViews: Views = {
  invite: {
    show(made) {
      const { invite, link, level, expires, hasPublicAddress, visibleDocuments, vault } = made;
      if (link) return showGuestLink(made, link);
      say(`Send this to one person, privately. It works once, until ${localTime(expires)}:`);
      say();
      say(styled('cyan', `  nuncio join ${invite}`));
      say();
      showQrCode(invite);
      if (!hasPublicAddress) showUnreachable();
      showSharing(level, visibleDocuments, vault);
    },
  },
  'invites.list': {
    show({ invites }) {
      if (invites.length === 0) return say('No invite is waiting to be used.');
      table(
        ['ID', 'FOR', 'LEVEL', 'MADE', 'UNTIL'],
        invites.map(({ id, guest, level, created, expires }) => [
          id,
          guest ? `${guest} (guest)` : 'a node',
          level,
          localTime(created),
          localTime(expires),
        ]),
      );
    },
  },
  'invites.cancel': {
    show: ({ invite: { id, guest } }) =>
      say(`${guest ? `The link for ${guest}` : `The invite ${id}`} no longer works.`),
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
    input: async ({ invite, rest, ...options }) => ({
      ...options,
      invite:
        !invite || invite === '-' ? await readSecret('invite') : [invite, ...(rest as string[])].join(' '),
    }),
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
        peer.isGuest
          ? `${peer.name} (guest${peer.needsLink ? ', needs to open a new link' : ''})`
          : peer.name,
        standingOf(peer),
        peer.isGuest ? '-' : peer.route,
        peer.lastSeen ? localTime(peer.lastSeen) : 'never',
        peer.isGuest ? '-' : peer.checkCode,
        peer.id,
      ];
      table(['NAME', 'LEVEL', 'ROUTE', 'LAST SEEN', 'CHECK CODE', 'ID'], peers.map(row));
    },
  },
  'peers.check': {
    show({ peers }) {
      if (peers.length === 0) say('There is no bond with a node to check.');
      for (const peer of peers) say(`${peer.name}: ${peer.hasAnswered ? standingOf(peer) : 'no answer'}`);
    },
  },
  told: { show: showTold },
  'peers.set': { show: showPeer },
  revoke: { show: showPeer },
  'relay.serve': { show: showRelays },
  'relay.use': { show: showRelays },
  'relay.drop': { show: showRelays },
  'relay.status': { show: showRelays },
};
