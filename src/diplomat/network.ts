import { generateKeyPairFromSeed } from '@libp2p/crypto/keys';
import type { Libp2p, StreamMuxerFactory } from '@libp2p/interface';
import { noise } from '@libp2p/noise';
import { tcp } from '@libp2p/tcp';
import { tls } from '@libp2p/tls';
import { yamux } from '@libp2p/yamux';
import { createLibp2p } from 'libp2p';
import { NuncioError } from '../protocol/errors.ts';
import type { HandshakeBudget } from './handshakes.ts';
import type { DiplomatLimits } from './limits.ts';
import { Listeners, type Transports } from './listeners.ts';

export type Network = Libp2p<{ listeners: Listeners }>;

/** A libp2p node with no discovery, routing or identify: it contacts no one until it is told to. */
export async function createNetwork(
  transportSeed: string,
  limits: DiplomatLimits,
  handshakes: HandshakeBudget,
): Promise<Network> {
  const node = await createLibp2p({
    privateKey: await generateKeyPairFromSeed('Ed25519', Buffer.from(transportSeed, 'base64url')),
    transports: [tcp()],
    connectionEncrypters: [tls(), noise()],
    streamMuxers: [() => boundedYamux(limits)],
    // The monitor drops a connection after one late ping. Each stream has its own deadlines instead.
    connectionMonitor: { enabled: false },
    connectionGater: { denyInboundConnection: ({ remoteAddr }) => !handshakes.allows(remoteAddr.toString()) },
    connectionManager: {
      maxConnections: limits.connections,
      inboundConnectionThreshold: limits.connectionsPerHostPerSecond,
      maxIncomingPendingConnections: limits.handshakesInFlight,
      inboundUpgradeTimeout: limits.handshakeMs,
      inboundStreamProtocolNegotiationTimeout: limits.handshakeMs,
      addressDialTimeout: limits.dialMs,
    },
    services: {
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
      return muxer;
    },
  };
}
