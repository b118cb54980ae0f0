import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection, Libp2p, PeerId } from '@libp2p/interface';
import { peerIdFromString } from '@libp2p/peer-id';
import { PROTOCOL } from '../../protocol/frames.ts';
import type { Destination, Route } from '../../protocol/link.ts';
import { bestConnection, dial } from './dial.ts';
import type { DiplomatLimits } from './limits.ts';

/** A peer that lost power or changed networks leaves a connection that looks open. This closes it. */
export async function isAlive(connection: Connection, limits: DiplomatLimits): Promise<boolean> {
  const signal = AbortSignal.timeout(limits.handshakeMs);
  try {
    const stream = await connection.newStream(PROTOCOL, { signal, runOnLimitedConnection: true });
    await stream.close({ signal });
    return true;
  } catch (error) {
    if (signal.aborted) connection.abort(error as Error);
    return false;
  }
}

async function findRoute(node: Libp2p, to: Destination, limits: DiplomatLimits): Promise<Route> {
  const peer = peerIdFromString(to.transport);
  const existing = bestConnection(node, peer);
  const connection =
    existing && (await isAlive(existing, limits)) ? existing : await dial(node, peer, to.addresses, limits);
  return connection.direct ? 'direct' : 'relayed';
}

/** How a request would travel now. It sends none. */
export function routeTo(node: Libp2p, to: Destination, limits: DiplomatLimits): Promise<Route> {
  const offline = (): Route => 'offline';
  return Promise.race([
    findRoute(node, to, limits).catch(offline),
    sleep(limits.routeMs, undefined, { ref: false }).then(offline),
  ]);
}

export function hangUp(node: Libp2p, peer: PeerId, cause: Error): void {
  for (const connection of node.getConnections(peer)) connection.abort(cause);
}

/** Each circuit is a stream of the connection with the relay, and yamux has one cap for all connections. */
export function makeRoomForCircuits(connection: Connection, limits: DiplomatLimits): void {
  const { muxer } = connection as unknown as { muxer: { maxInboundStreams: number } };
  muxer.maxInboundStreams = limits.streamsPerConnection + limits.circuitsPerConnection;
}
