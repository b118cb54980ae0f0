import { createHmac, hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import type { Work } from '../protocol/wire.ts';

/** A challenge is its expiry, then random bytes up to here, then a MAC. */
const MAC_FROM = 16;
const EXPIRY_BYTES = 6;

const SOLVER = `
  const { hash } = process.getBuiltinModule('node:crypto');
  const { parentPort, workerData: { statement, bits } } = process.getBuiltinModule('node:worker_threads');
  let nonce = 0;
  while (Math.clz32(parseInt(hash('sha256', statement + nonce).slice(0, 8), 16)) < bits) nonce += 1;
  parentPort.postMessage(nonce);
`;

interface Pair {
  from: string;
  to: string;
}

const statementOf = ({ from, to }: Pair, challenge: string): string =>
  `nuncio/1 work\n${from} ${to} ${challenge} `;

/** On a thread of its own, so that the node keeps serving. */
export async function solve(
  pair: Pair,
  { challenge, bits }: { challenge: string; bits: number },
): Promise<Work> {
  if (bits > LIMITS.workBits.accepted)
    throw new NuncioError(
      'busy',
      `That node asks for ${bits} bits of work, and this one does up to ${LIMITS.workBits.accepted}.`,
      'Ask its owner for an invite.',
    );
  const worker = new Worker(SOLVER, {
    eval: true,
    workerData: { statement: statementOf(pair, challenge), bits },
  });
  const solved = once(worker, 'message');
  worker.unref();
  return { challenge, nonce: (await solved)[0] as number };
}

/** Nothing is kept of a challenge until it is solved. The key dies with the process, so none outlives a restart. */
export class Challenges {
  readonly #key = randomBytes(32);
  /** When each expires. */
  readonly #spent = new Map<string, number>();

  /** Each two cards that wait, or challenges solved lately, double the work. */
  bitsNow(waitingCards: number): number {
    for (const [challenge, expires] of this.#spent) if (expires <= Date.now()) this.#spent.delete(challenge);
    const { least, most } = LIMITS.workBits;
    return Math.min(most, least + Math.floor(Math.max(waitingCards, this.#spent.size) / 2));
  }

  issue(pair: Pair): string {
    const head = randomBytes(MAC_FROM);
    head.writeUIntBE(Date.now() + LIMITS.challengeLifetimeMs, 0, EXPIRY_BYTES);
    return Buffer.concat([head, this.#mac(pair, head)]).toString('base64url');
  }

  /** The work must meet the present difficulty, so that easy challenges cannot be hoarded. */
  spend(pair: Pair, { challenge, nonce }: Work, bits: number): boolean {
    const bytes = Buffer.from(challenge, 'base64url');
    const expires = bytes.readUIntBE(0, EXPIRY_BYTES);
    const isMet =
      timingSafeEqual(bytes.subarray(MAC_FROM), this.#mac(pair, bytes.subarray(0, MAC_FROM))) &&
      expires > Date.now() &&
      !this.#spent.has(challenge) &&
      Math.clz32(hash('sha256', statementOf(pair, challenge) + nonce, 'buffer').readUInt32BE()) >= bits;
    if (isMet) this.#spent.set(challenge, expires);
    return isMet;
  }

  #mac({ from, to }: Pair, head: Buffer): Buffer {
    return createHmac('sha256', this.#key).update(head).update(`${from} ${to}`).digest();
  }
}
