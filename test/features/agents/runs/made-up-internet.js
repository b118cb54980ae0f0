// Loaded into a node, so that names under example.com and example.org are public and yet lead to this machine. No other name resolves.
import dns from 'node:dns/promises';
import { appendFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';

const PUBLIC = '203.0.113.7';
const LOOPBACK = [{ address: '127.0.0.1', family: 4 }];

dns.lookup = async (host) => {
  appendFileSync(process.env.LOOKUPS, `${host}\n`);
  if (host === '127.0.0.1' || host.startsWith('private.')) return LOOPBACK;
  if (/example\.(com|org)$/.test(host)) return [{ address: PUBLIC, family: 4 }];
  throw Object.assign(new Error(host), { code: 'ENOTFOUND' });
};

const { connect } = net;
net.connect = (options, ...rest) => {
  if (!options.lookup || net.isIP(options.host)) return connect(options, ...rest);
  const socket = connect({ ...options, lookup: (_host, _options, answer) => answer(null, LOOPBACK) });
  return Object.defineProperty(socket, 'remoteAddress', { value: PUBLIC });
};
syncBuiltinESMExports();
