import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { tcp } from '@libp2p/tcp';
import { proveInvite } from '../../src/identity/invite.ts';
import { solve } from '../../src/identity/work.ts';
import { rawPeer } from './raw-peer.js';
import { newSender, replyIn, summaryRead } from './signing-peer.js';

/** More would take the flood's one process seconds for each knock. */
const MOST_BITS_SOLVED = 18;
const ONE_SOLVER_IN = 4;

/** Starts a test node, and resolves to a function that counts the calls queued for its workers so far. */
export async function upCountingJobs(node) {
  const tally = join(node.folder, 'jobs');
  const nodeOptions = ['--import', import.meta.resolve('./count-jobs.js')];
  await node.up({ nodeOptions, env: { JOB_TALLY: tally } });
  return () => statSync(tally).size;
}

/**
 * One fresh key, from the loopback host with that number, tries all that a stranger can.
 * Resolves to how each attempt ended.
 */
export async function visitAsStranger({ id, address, question }, hostNumber) {
  if (!address.startsWith('/ip4/127.')) throw new Error('A flood stays on loopback.');
  const sender = newSender('stranger');
  const localAddress = `127.1.${Math.floor(hostNumber / 250)}.${1 + (hostNumber % 250)}`;
  const raw = await rawPeer({
    transportSeed: sender.transportSeed,
    transports: [tcp({ dialOpts: { localAddress } })],
  });
  const endings = [];
  async function send(message) {
    const { payload, refusal } = await raw.request(address, sender.sign(id, message));
    const reply = payload ? replyIn(payload) : refusal;
    endings.push(`${message.intent} ${reply?.code ?? reply?.outcome ?? 'unanswered'}`);
    return reply;
  }
  try {
    const knock = (extras) => send({ intent: 'bond.knock', body: { profile: sender.profile, ...extras } });
    let reply = await knock();
    while (hostNumber % ONE_SOLVER_IN === 0 && reply?.bits <= MOST_BITS_SOLVED)
      reply = await knock({ work: await solve({ from: sender.id, to: id }, reply) });
    await send(summaryRead(question));
    const madeUp = proveInvite({ id, secret: randomBytes(16) }, sender.id);
    await send({ intent: 'bond.join', body: { profile: sender.profile, ...madeUp } });
  } catch (error) {
    if (!CUT_OFF.has(error.code ?? error.name)) throw error;
    endings.push('cut off');
  } finally {
    await raw.stop();
  }
  return endings;
}

const CUT_OFF = new Set([
  'ECONNRESET',
  'EPIPE',
  'EncryptionFailedError',
  'UnexpectedEOFError',
  'StreamResetError',
  'ConnectionClosedError',
  'MuxerClosedError',
]);
