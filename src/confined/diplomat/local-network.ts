import type { PeerInfo, ServiceMap, Startable } from '@libp2p/interface';
import type { ServiceFactoryMap } from 'libp2p';
import type { Configuration } from '../../protocol/link.ts';

/** The opt-in services that talk to the local network. Each is loaded only when it is on. */
export async function localServices(
  wanted: Pick<Configuration, 'mdns' | 'upnp'>,
  onFound: (peer: PeerInfo) => void,
): Promise<ServiceFactoryMap<ServiceMap>> {
  const services: ServiceFactoryMap<ServiceMap> = {};
  if (wanted.mdns) {
    const { mdns } = await import('@libp2p/mdns');
    // Wrapped, or libp2p would keep a record of everyone who answers.
    services.mdns = (components): Startable => {
      const discovery = mdns({ serviceTag: '_nuncio._udp.local' })(components);
      discovery.addEventListener('peer', ({ detail }) => onFound(detail));
      const lifecycle = discovery as unknown as Startable;
      return { start: () => lifecycle.start(), stop: () => lifecycle.stop() };
    };
  }
  if (wanted.upnp) {
    const { uPnPNAT } = await import('@libp2p/upnp-nat');
    services.upnp = uPnPNAT({ autoConfirmAddress: true, portMappingDescription: 'Nuncio' });
  }
  return services;
}
