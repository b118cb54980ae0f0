import {
  type CircuitRelayService,
  circuitRelayServer,
  circuitRelayTransport,
} from '@libp2p/circuit-relay-v2';
import { generateKeyPairFromSeed } from '@libp2p/crypto/keys';
import { identify } from '@libp2p/identify';
import type {
  ConnectionGater,
  Libp2p,
  PeerId,
  ServiceMap,
  StreamHandlerRecord,
  StreamMuxerFactory,
} from '@libp2p/interface';
import { noise } from '@libp2p/noise';
import { tcp } from '@libp2p/tcp';
import { tls } from '@libp2p/tls';
import { yamux } from '@libp2p/yamux';
import type { Multiaddr } from '@multiformats/multiaddr';
import { createLibp2p, type ServiceFactoryMap } from 'libp2p';
import { NuncioError } from '../../protocol/errors.ts';
import type { HandshakeBudget } from './admission.ts';
import { GuestListener } from './guest-listener.ts';
import type { DiplomatLimits } from './limits.ts';
import { Listeners, type Transports } from './listeners.ts';
import { COALESCE_BYTES, withoutRelayHost } from './streams.ts';
import { boundedWebSockets } from './websockets.ts';

interface Handlers {
  getHandler(protocol: string): StreamHandlerRecord;
}

/** The part of libp2p's circuit transport that makes reservations and renews them before they expire. */
interface Reservations {
  addRelay(relay: PeerId, type: 'configured'): Promise<unknown>;
  hasReservation(relay: PeerId): boolean;
}

export type Network = Libp2p<{
  listeners: Listeners;
  guests: GuestListener;
  handlers: Handlers;
  relay: CircuitRelayService;
  reservations: Reservations;
}>;

export type IsBonded = (peer: PeerId) => boolean;

interface Additions {
  services: ServiceFactoryMap<ServiceMap>;
  gater: ConnectionGater;
  announced(): Multiaddr[];
}

/** A libp2p node with no DHT and no bootstrap list: it contacts no one until it is told to. */
export async function createNetwork(
  transportSeed: string,
  limits: DiplomatLimits,
  handshakes: HandshakeBudget,
  additions: Additions,
): Promise<Network> {
  let reservationStore: Reservations;
  const node = await createLibp2p({
    privateKey: await generateKeyPairFromSeed('Ed25519', Buffer.from(transportSeed, 'base64url')),
    addresses: { announceFilter: (addresses) => [...additions.announced(), ...addresses] },
    transports: [
      tcp(),
      (components) => boundedWebSockets(components, limits),
      (components) => {
        const transport = circuitRelayTransport({ maxInboundStopStreams: limits.circuitsPerConnection })(
          components,
        );
        ({ reservationStore } = transport as unknown as { reservationStore: Reservations });
        return transport;
      },
    ],
    connectionEncrypters: [tls(), noise()],
    streamMuxers: [() => boundedYamux(limits)],
    // The monitor drops a connection after one late ping. Each stream has its own deadlines instead.
    connectionMonitor: { enabled: false },
    connectionGater: {
      ...additions.gater,
      denyInboundConnection: ({ remoteAddr }) => !handshakes.allows(withoutRelayHost(remoteAddr)),
    },
    connectionManager: {
      maxConnections: limits.connections,
      inboundConnectionThreshold: limits.connectionsPerHostPerSecond,
      maxIncomingPendingConnections: limits.handshakesInFlight,
      inboundUpgradeTimeout: limits.handshakeMs,
      inboundStreamProtocolNegotiationTimeout: limits.handshakeMs,
      addressDialTimeout: limits.dialMs,
      reconnectRetries: 0,
    },
    services: {
      ...additions.services,
      // The circuit transport does not start without it.
      identify: identify({ runOnConnectionOpen: false }),
      relay: circuitRelayServer({
        // The default limits, 128 KiB and two minutes, would cut a file transfer.
        reservations: { maxReservations: limits.reservations, applyDefaultLimit: false },
        maxInboundHopStreams: limits.circuitsPerConnection,
        maxOutboundStopStreams: limits.circuitsPerConnection,
      }),
      reservations: (): Reservations => ({
        addRelay: (relay, type) => reservationStore.addRelay(relay, type),
        hasReservation: (relay) => reservationStore.hasReservation(relay),
      }),
      handlers: ({ registrar }: { registrar: Handlers }): Handlers => ({
        getHandler: (protocol) => registrar.getHandler(protocol),
      }),
      guests: (components: ConstructorParameters<typeof GuestListener>[0]) =>
        new GuestListener(components, limits),
      listeners: ({ transportManager }: { transportManager: Transports }) => new Listeners(transportManager),
    },
  });
  handshakes.watch(node);
  // libp2p keeps a record of every key that it has met. The Core has the addresses that matter.
  node.addEventListener('peer:disconnect', ({ detail: peer }) => {
    node.peerStore.delete(peer).catch(() => undefined);
  });
  return node;
}

/**
 * yamux leaves two buffers without a cap: it gathers a frame of any stated length before it checks the
 * window, and it queues answers to pings that the peer never reads.
 */
function boundedYamux(limits: DiplomatLimits): StreamMuxerFactory {
  const factory = yamux({
    maxInboundStreams: limits.streamsPerConnection,
    streamOptions: { maxStreamWindowSize: limits.streamWindowBytes },
  })();
  return {
    protocol: factory.protocol,
    createStreamMuxer(connection) {
      const muxer = factory.createStreamMuxer(connection);
      const { decoder } = muxer as unknown as { decoder: { buffer: { byteLength: number } } };
      connection.maxWriteBufferLength = limits.unsentBytesPerConnection;
      connection.addEventListener('message', () => {
        if (decoder.buffer.byteLength > 2 * limits.streamWindowBytes)
          connection.abort(new NuncioError('frame-too-large'));
      });
      // Otherwise a frame's header and its body are each encrypted and written, and each wakes the peer.
      const send = connection.send.bind(connection);
      connection.send = (data) => send(data.byteLength < COALESCE_BYTES ? data.subarray() : data);
      return muxer;
    },
  };
}
