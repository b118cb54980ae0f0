import { BlockList, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { Connection } from '@libp2p/interface';
import { isPublicAddress } from '../../system/public-address.ts';

const hostOf = (address: string): string => address.split('/')[2] ?? '';
const familyOf = (host: string): 'ipv4' | 'ipv6' => (isIPv6(host) ? 'ipv6' : 'ipv4');
const isWebSocket = (address: string): boolean => /\/wss?(?:\/|$)/.test(address);

/** With IPv6, a neighbour on the same network has a public address too. */
export function isElsewhere(address: string): boolean {
  if (!isPublicAddress(address)) return false;
  const here = new BlockList();
  for (const each of Object.values(networkInterfaces()).flat())
    if (each?.cidr) here.addSubnet(each.address, Number(each.cidr.split('/')[1]), familyOf(each.address));
  return !here.check(hostOf(address), familyOf(hostOf(address)));
}

/** Which of this node's public addresses a caller may have dialled. None, unless it came from outside. */
export function dialledBy({ direct, direction, remoteAddr }: Connection, own: string[]): string[] {
  const caller = remoteAddr.toString();
  if (!direct || direction !== 'inbound' || !isElsewhere(caller)) return [];
  // A router that turns a neighbour's call back inside gives it the router's own address.
  if (own.some((address) => hostOf(address) === hostOf(caller))) return [];
  const otherFamily = caller.startsWith('/ip6/') ? /^\/(?:ip|dns)4\// : /^\/(?:ip|dns)6\//;
  return own.filter((address) => !otherFamily.test(address) && isWebSocket(address) === isWebSocket(caller));
}
