import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection, Libp2p, PeerId } from '@libp2p/interface';
import { multiaddr } from '@multiformats/multiaddr';
import { NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { isPlainTcpAddress } from '../protocol/link.ts';
import type { DiplomatLimits } from './limits.ts';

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
  const dialable = [...new Set(addresses)].filter(isPlainTcpAddress).slice(0, LIMITS.addressesPerPeer);
  if (dialable.length === 0) throw new NuncioError('unreachable', 'No TCP address is known for the peer.');
  let winner: Connection | undefined;

  async function attempt(address: string): Promise<Connection> {
    if (winner) return winner;
    const target = multiaddr(`${address}/p2p/${peer.toString()}`);
    const connection = await node.dial(target, { force: true, signal: AbortSignal.timeout(limits.dialMs) });
    winner ??= connection;
    if (winner !== connection) connection.abort(new NuncioError('busy'));
    return winner;
  }

  let turn: Promise<unknown> = Promise.resolve();
  const attempts = dialable.map((address) => {
    const started = turn;
    const outcome = started.then(() => attempt(address));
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
  if (error.code === 'ECONNREFUSED') return 'nothing listens at its address';
  if (error.code === 'ENOTFOUND' || error.code === 'EAI_AGAIN') return 'its host name was not found';
  if (error.code === 'ENETUNREACH' || error.code === 'EHOSTUNREACH') return 'there is no route to it';
  if (/Timeout|Abort/.test(error.name)) return 'it did not answer in time';
  return 'what listens at its address did not prove to be that peer';
}
