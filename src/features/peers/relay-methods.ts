import { Trial, type Handlers } from '../../gate/call.ts';
import { running } from '../../gate/parts.ts';
import { isInGoodStanding } from '../../gate/standing.ts';
import { isDirectAddress } from '../../protocol/addresses.ts';
import type { RELAY_METHODS, RelayStatus } from '../../protocol/catalog/relay.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Peer } from '../../store/peers.ts';
import type { Peering } from './parts.ts';
import { chosenRelays, relayStatus } from './relays.ts';

function tryOut(core: Peering, change: () => void): Trial<RelayStatus> {
  const { facts } = core.store;
  const undoably = (): (() => void) => {
    const [relays, servesRelay] = [facts.get('relays') ?? [], facts.get('servesRelay') ?? false];
    change();
    return () => {
      facts.set('relays', relays);
      facts.set('servesRelay', servesRelay);
    };
  };
  return new Trial(undoably, async () => {
    await running(core).link.reconfigure();
    return relayStatus(core);
  });
}

function relaysBesides({ store }: Peering, peer: Peer): string[] {
  return chosenRelays(store)
    .map(({ id }) => id)
    .filter((id) => id !== peer.id);
}

export const relayHandlers: Handlers<Peering, typeof RELAY_METHODS> = {
  async 'relay.serve'(core, { off }) {
    if (!off && core.store.settings.get('network.listen').length === 0)
      throw new NuncioError(
        'invalid-input',
        'A node with no listener cannot be a relay.',
        'Give it one: nuncio config set network.listen /ip4/0.0.0.0/tcp/4747',
      );
    return tryOut(core, () => core.store.facts.set('servesRelay', !off));
  },

  async 'relay.use'(core, { peer: name }) {
    const peer = core.store.peers.resolve(name);
    if (!isInGoodStanding(peer)) throw new NuncioError('denied', `There is no bond with ${peer.name}.`);
    if (!peer.profile.addresses.some(isDirectAddress))
      throw new NuncioError('unreachable', `${peer.name} has no address of its own, so it cannot relay.`);
    const others = relaysBesides(core, peer);
    if (others.length >= LIMITS.relays)
      throw new NuncioError(
        'invalid-input',
        `A node uses at most ${LIMITS.relays} relays.`,
        'Drop one first: nuncio relay drop PEER',
      );
    return tryOut(core, () => core.store.facts.set('relays', [...others, peer.id]));
  },

  async 'relay.drop'(core, { peer }) {
    return tryOut(core, () =>
      core.store.facts.set('relays', relaysBesides(core, core.store.peers.resolve(peer))),
    );
  },

  'relay.status': relayStatus,
};
