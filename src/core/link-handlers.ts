import type { Core } from '../actors/core.ts';
import type { LinkHandlers } from '../actors/diplomat-link.ts';
import { announceNewProfile } from '../actors/greetings.ts';
import { receive, receiveFault } from '../actors/reception.ts';

export function linkHandlers(core: Core): LinkHandlers {
  const { identity, store, floods } = core;
  return {
    configuration: () => ({
      transportSeed: identity.transportSeed,
      listen: store.settings.get('network.listen'),
      lastAddresses: store.facts.get('addresses') ?? [],
      requestsPerMinute: store.settings.get('limits.requestsPerMinute'),
      bonded: store.peers.bondedTransports(),
    }),
    onRequest: (origin, payload) => receive(core, origin, payload),
    onFault: (origin, code) => receiveFault(core, origin, code),
    onDropped(counts) {
      for (const { code, count, transport } of counts)
        floods.count((transport && store.peers.atTransport(transport)?.id) || null, code, count);
    },
    onAddresses(addresses) {
      if (String(addresses) === String(store.facts.get('addresses'))) return;
      store.facts.set('addresses', addresses);
      announceNewProfile(core);
    },
  };
}
