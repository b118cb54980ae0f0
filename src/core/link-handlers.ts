import type { LinkHandlers } from '../features/peers/diplomat-link.ts';
import { announceNewProfile, greetEveryone, greetSoon } from '../features/peers/greetings.ts';
import { receive, receiveFault } from '../features/peers/reception.ts';
import { relayDestinations } from '../features/peers/relays.ts';
import { receiveDelivery } from '../features/triggers/receive.ts';
import { IN_CONTAINERS } from '../protocol/containers.ts';
import { webhookUrl } from '../protocol/link-webhooks.ts';
import type { Core } from './core.ts';

export function linkHandlers(core: Core): LinkHandlers {
  const { identity, store, floods } = core;
  return {
    configuration: () => ({
      transportSeed: identity.transportSeed,
      listen: store.settings.get('network.listen'),
      lastAddresses: store.facts.get('listening') ?? store.facts.get('addresses') ?? [],
      announce: store.settings.get('network.announce'),
      relays: relayDestinations(store),
      servesRelay: store.facts.get('servesRelay') ?? false,
      mdns: store.settings.get('network.mdns'),
      upnp: store.settings.get('network.upnp'),
      webhooks: store.settings.get('webhooks.listen'),
      lastWebhookPort: Number(store.facts.get('webhookUrl')?.split(':').at(-1) ?? 0),
      requestsPerMinute: store.settings.get('limits.requestsPerMinute'),
      bonded: store.peers.bondedTransports(),
    }),
    onRequest: (origin, payload) => receive(core, origin, payload),
    onFault: (origin, code) => receiveFault(core, origin, code),
    onDelivery: (head, body) => receiveDelivery(core, head, body),
    onWebhookPort(port) {
      // The host is the owner's: a hostile Diplomat must not choose where senders are pointed.
      const listen = store.settings.get('webhooks.listen');
      const url = listen && port ? webhookUrl(listen, port) : null;
      if (url !== (store.facts.get('webhookUrl') ?? null)) store.facts.set('webhookUrl', url);
    },
    onDropped(counts) {
      for (const { code, count, transport } of counts)
        floods.count((transport && store.peers.atTransport(transport)?.id) || null, code, count);
    },
    onRelay(transport, isReserved) {
      // A greeting wakes friends' waiting questions, and finds a relay that has rotated its key.
      const relay = store.peers.atTransport(transport);
      if (isReserved) greetEveryone(core);
      else if (relay) greetSoon(core, relay.id);
    },
    onAddresses(reported, listening) {
      // A container's own addresses lead nowhere, or to a stranger, from outside it.
      const addresses = IN_CONTAINERS ? reported.filter((each) => !listening.includes(each)) : reported;
      if (String(listening) !== store.facts.get('listening')?.join()) store.facts.set('listening', listening);
      if (String(addresses) === String(store.facts.get('addresses'))) return;
      store.facts.set('addresses', addresses);
      announceNewProfile(core);
    },
  };
}
