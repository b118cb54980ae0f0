import { createCipheriv, createHash, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { bond, TestNode } from '../../test/support/node.js';
import { byRole, sum, usageOf, usageOfNode } from '../usage.js';

const BYTES = 200e6;
const PIECE = 2 ** 20;

function hashAndEncrypt(film) {
  const start = process.cpuUsage();
  const [hash, cipher] = [
    createHash('sha256'),
    createCipheriv('aes-256-gcm', randomBytes(32), randomBytes(12)),
  ];
  for (let at = 0; at < film.length; at += PIECE)
    for (const step of [hash, cipher]) step.update(film.subarray(at, at + PIECE));
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6;
}

async function spentSince(node, before) {
  const now = await usageOfNode(node);
  return now.map((each, index) => ({
    ...each,
    cpuSeconds: each.cpuSeconds - (before[index]?.cpuSeconds ?? 0),
  }));
}

/** From the request to the written file: every process of both nodes, and the command that writes it. */
export async function transfer({ cleanup }) {
  const start = (options) => TestNode.start(options).then((node) => cleanup.adopt(node, () => node.remove()));
  const film = randomBytes(BYTES);
  const alice = await start({ files: { 'film.bin': film }, labels: { '.': 'friends' } });
  const bob = await start({ name: 'bob' });
  await bond(alice, bob, 'trusted');
  const out = join(bob.folder, 'film.bin');
  const before = [await usageOfNode(alice), await usageOfNode(bob), usageOf(process.pid)];
  const { request } = await bob.call('get', { peer: 'alice', path: 'film.bin', out });
  await alice.call('approve', { id: (await alice.call('inbox')).items[0].id });
  const { status, stderr } = await bob.cli(['wait', request]);
  if (status !== 0) throw new Error(stderr);
  const command = usageOf(process.pid).cpuSeconds - before[2].cpuSeconds;
  const [sender, receiver] = [await spentSince(alice, before[0]), await spentSince(bob, before[1])];
  const base = hashAndEncrypt(film);
  const shown = (seconds) => `${seconds.toFixed(2)} s, ${(seconds / base).toFixed(1)} times`;
  const ofNode = (usage) => `${shown(sum(usage, 'cpuSeconds'))} (${byRole(usage, 'cpuSeconds', 2)})`;
  return {
    input: `CPU time for one file of ${BYTES / 1e6} MB`,
    rows: {
      'Hash and encrypt': `${base.toFixed(2)} s`,
      'The sending node': ofNode(sender),
      'The receiving node': ofNode(receiver),
      'nuncio wait': shown(command),
      All: shown(sum([...sender, ...receiver], 'cpuSeconds') + command),
    },
  };
}
