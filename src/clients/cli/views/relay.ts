import type { RELAY_METHODS, RelayStatus } from '../../../protocol/catalog/relay.ts';
import { say, styled, table } from '../terminal.ts';
import type { Views } from './view.ts';

const MEANINGS = {
  reserved: 'Friends can reach this node through it.',
  unreachable: 'It does not answer. The node keeps trying.',
  refused: 'Its owner must run "nuncio relay serve" and keep the bond. The node keeps trying.',
  unbonded: 'It is revoked or blocked. "nuncio relay drop" forgets it.',
};

function show({ isServing, served, relays }: RelayStatus): void {
  if (isServing) say(`This node relays for its bonds. Using it now: ${served.join(', ') || 'none'}.`);
  else say('This node relays for no one.');
  if (relays.length === 0) return say('It uses no relay.');
  table(
    ['RELAY', 'STATE', 'MEANING'],
    relays.map(({ name, state }) => [name, state, MEANINGS[state]]),
  );
}

export function showUnreachable(): void {
  say(styled('yellow', 'None of the addresses in this invite can be reached from outside your network.'));
  say('For a friend elsewhere, do one of these and make a new invite:');
  say('  use a reachable friend as a relay  nuncio relay use PEER');
  say('  forward a port and announce it     nuncio config set network.announce /dns4/HOST/tcp/PORT');
  say('  ask the router for a port by UPnP  nuncio config set network.upnp true');
  say();
}

export const relayViews: Views<typeof RELAY_METHODS> = {
  'relay.serve': { show },
  'relay.use': { show },
  'relay.drop': { show },
  'relay.status': { show },
};
