import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { generateKeyPairFromSeed } from '@libp2p/crypto/keys';
import pino from 'pino';
import { onTestFinished } from 'vitest';
import { runDiplomat } from '../../../src/confined/diplomat/diplomat.ts';
import { DIPLOMAT_LIMITS } from '../../../src/confined/diplomat/limits.ts';
import { openDiplomatLink } from '../../../src/features/peers/diplomat-link.ts';
import { transportId } from '../../../src/identity/key-log.ts';
import { socketAddress } from '../../../src/system/socket-path.ts';
import { rawPeer } from '../../support/raw-peer.js';
import { newFolder } from '../../support/folders.js';

export const ANY_PORT = '/ip4/127.0.0.1/tcp/0';
export const PATIENTLY = { timeout: 10_000, interval: 20 };

/** The Core's end alone, which echoes requests and records all that it hears. */
export async function startCore({ handlers, folder = 'link', ...settings } = {}) {
  const root = newFolder('nuncio-link');
  const seed = randomBytes(32);
  const core = {
    socketPath: join(root, folder, 'core.sock'),
    transport: transportId((await generateKeyPairFromSeed('Ed25519', seed)).publicKey.raw),
    configuration: {
      transportSeed: seed.toString('base64url'),
      listen: [ANY_PORT],
      lastAddresses: [],
      requestsPerMinute: 600,
      bonded: [],
      ...settings,
    },
    requests: [],
    faults: [],
    deliveries: [],
    dropped: [],
    addresses: [],
    get address() {
      return `${String(core.addresses[0])}/p2p/${core.transport}`;
    },
  };
  core.link = await openDiplomatLink(
    core.socketPath,
    {
      configuration: () => core.configuration,
      onRequest: async (origin, payload) => {
        core.requests.push({ origin, payload });
        return handlers?.onRequest ? handlers.onRequest(payload) : payload;
      },
      onFault: async (origin, code) => {
        core.faults.push({ transport: origin.transport, code });
        await handlers?.onFault?.();
      },
      onPorts: ({ webhooks }) => (core.webhookPort = webhooks),
      onDelivery: async (head, body) => {
        core.deliveries.push({ ...head, body });
        return handlers?.onDelivery?.(head) ?? { status: 202, outcome: 'accepted' };
      },
      onDropped: (counts) => core.dropped.push(...counts),
      onAddresses: (addresses) => (core.addresses = addresses),
    },
    pino({ level: 'silent' }),
  );
  onTestFinished(async () => {
    await core.link.close();
    await core.stopped;
    rmSync(root, { recursive: true });
  });
  return core;
}

export function attachDiplomat(core, limits) {
  core.socket = connect(socketAddress(core.socketPath));
  core.stopped = runDiplomat(core.socket, { ...DIPLOMAT_LIMITS, tickMs: 20, reportMs: 50, ...limits });
}

/** A real Diplomat on loopback, behind such a Core. */
export async function startNode({ limits, ...options } = {}) {
  const core = await startCore(options);
  attachDiplomat(core, limits);
  await core.link.ready();
  return core;
}

export async function startPeer(options) {
  const peer = await rawPeer(options);
  onTestFinished(() => peer.stop());
  return peer;
}

/** A bare libp2p node that serves the protocol in whatever way the test says. */
export async function startServer(onStream, options) {
  const peer = await startPeer({ addresses: { listen: [ANY_PORT] }, ...options });
  await peer.node.handle('/nuncio/1', onStream);
  const addresses = peer.node.getMultiaddrs().map((address) => String(address).replace(/\/p2p\/.*/, ''));
  return { ...peer, addresses };
}

export function droppedTotal(core, code, transport) {
  const counts = core.dropped.filter((each) => each.code === code && each.transport === transport);
  return counts.reduce((sum, { count }) => sum + count, 0);
}
