import { BlockList, isIP } from 'node:net';

const LOCAL_RANGES = new BlockList();
for (const range of [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '::/127',
  'fc00::/7',
  'fe80::/10',
]) {
  const [network = '', prefix] = range.split('/');
  LOCAL_RANGES.addSubnet(network, Number(prefix), isIP(network) === 6 ? 'ipv6' : 'ipv4');
}

/** Whether the host that a multiaddr starts with can be on the internet. A firewall may still hide it. */
export function isPublicAddress(address: string): boolean {
  const host = address.split('/')[2] ?? '';
  if (isIP(host)) return !LOCAL_RANGES.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4');
  return host.includes('.') && !/\.(?:localhost|local|lan|internal|home\.arpa)\.?$/i.test(host);
}
