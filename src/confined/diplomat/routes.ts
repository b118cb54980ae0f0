import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection, Libp2p, PeerId } from '@libp2p/interface';
import { peerIdFromString } from '@libp2p/peer-id';
import { multiaddr } from '@multiformats/multiaddr';
import { isDirectAddress, readCircuit, writeCircuit } from '../../protocol/addresses.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { PROTOCOL } from '../../protocol/frames.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Destination, Route } from '../../protocol/link.ts';
import type { DiplomatLimits } from './limits.ts';

/** The newest direct connection, or else the newest relayed one. */
export function bestConnection(node: Libp2p, peer: PeerId): Connection | undefined {
  const open = node.getConnections(peer).filter(({ status }) => status === 'open');
  return open.findLast(({ direct }) => direct) ?? open.at(-1);
}

export async function connectToRelay(
  node: Libp2p,
  relay: PeerId,
  addresses: string[],
  limits: DiplomatLimits,
): Promise<Connection> {
  const existing = bestConnection(node, relay);
  return existing?.direct ? existing : dial(node, relay, addresses.filter(isDirectAddress), limits);
}

/**
 * Connects to the first of a peer's addresses that proves its key. libp2p would try them one by one,
 * and a friend's stale address would then use up the whole deadline.
 */
export async function dial(
  node: Libp2p,
  peer: PeerId,
  addresses: string[],
  limits: DiplomatLimits,
): Promise<Connection> {
  const known = [...new Set(addresses)];
  const circuits = known.flatMap((address) => readCircuit(address) ?? []).slice(0, LIMITS.addressesPerPeer);
  const relays = Map.groupBy(circuits, ({ relay }) => relay);
  const ways = [
    ...known
      .filter(isDirectAddress)
      .slice(0, LIMITS.addressesPerPeer)
      .map((address) => async () => address),
    // After the direct addresses, which so have a head start.
    ...[...relays].slice(0, LIMITS.relays).map(([relay, through]) => async () => {
      const relayAddresses = through.map(({ relayAddress }) => relayAddress);
      await connectToRelay(node, peerIdFromString(relay), relayAddresses, limits).catch(() => {
        throw new NuncioError('unreachable', 'its relay does not answer');
      });
      return writeCircuit(relay, relayAddresses[0]!);
    }),
  ];
  if (ways.length === 0) throw new NuncioError('unreachable', 'No address is known for the peer.');
  let winner: Connection | undefined;

  async function attempt(prepare: () => Promise<string>): Promise<Connection> {
    if (winner) return winner;
    const target = multiaddr(`${await prepare()}/p2p/${peer.toString()}`);
    const connection = await node.dial(target, { force: true, signal: AbortSignal.timeout(limits.dialMs) });
    winner ??= connection;
    if (winner !== connection) connection.abort(new NuncioError('busy'));
    return winner;
  }

  let turn: Promise<unknown> = Promise.resolve();
  const attempts = ways.map((way) => {
    const started = turn;
    const outcome = started.then(() => attempt(way));
    turn = started.then(() => Promise.race([outcome.catch(() => undefined), sleep(limits.dialStaggerMs)]));
    return outcome;
  });
  try {
    return await Promise.any(attempts);
  } catch (error) {
    await node.peerStore.delete(peer);
    const causes = new Set((error as AggregateError).errors.map(causeOf));
    throw new NuncioError('unreachable', `The peer could not be reached: ${[...causes].join('; ')}.`);
  }
}

function causeOf(error: NodeJS.ErrnoException): string {
  if (error instanceof NuncioError) return error.message;
  if (error.message?.includes('via relay')) return 'its relay could not put the connection through';
  if (error.code === 'ECONNREFUSED') return 'nothing listens at its address';
  if (error.code === 'ENOTFOUND' || error.code === 'EAI_AGAIN') return 'its host name was not found';
  if (error.code === 'ENETUNREACH' || error.code === 'EHOSTUNREACH') return 'there is no route to it';
  if (/CERT|UNABLE_TO_VERIFY/.test(String(error.code)))
    return "its proxy's TLS certificate is not trusted here";
  if (/Timeout|Abort/.test(error.name)) return 'it did not answer in time';
  return 'what listens at its address did not prove to be that peer';
}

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
