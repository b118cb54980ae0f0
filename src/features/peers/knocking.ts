import { idOf, transportOf } from '../../identity/key-log.ts';
import type { WholeReferral } from '../../identity/referral.ts';
import { solve } from '../../identity/work.ts';
import { withoutSecrets } from '../../policy/redaction.ts';
import { asNuncioError, NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Level } from '../../protocol/terms.ts';
import { ANYONE, type Body, type Reply } from '../../protocol/wire.ts';
import type { SentKnock } from '../../store/peers.ts';
import { newId } from '../../system/random-id.ts';
import { bondWithVerified } from './bonds.ts';
import type { Peering } from './parts.ts';
import { ownProfile, verifyProfile } from './profiles.ts';
import { exchange } from './send.ts';

/** The work asked for may rise while it is being done. */
const MOST_CHALLENGES = 3;

type Door = Pick<SentKnock, 'peer' | 'transport' | 'address'>;
type Answer = Extract<Reply, { outcome: 'challenge' | 'pending' | 'bonded' }>;

function doorAt(text: string): Door {
  const [, address, transport] =
    /^(\/[\w./:%-]+)\/p2p\/([1-9A-HJ-NP-Za-km-z]{32,100})$/.exec(text.trim()) ?? [];
  if (address && transport) return { peer: ANYONE, address, transport };
  throw new NuncioError(
    'invalid-input',
    'That is not the whole address of a node.',
    'Its owner finds it with "nuncio status". It ends in /p2p/ and a key.',
  );
}

/** A reply without a profile is vouched for by the transport key alone, and can make no bond. */
async function send(
  core: Peering,
  door: Door,
  extras: Omit<Body<'bond.knock'>, 'profile'>,
  actor: string,
): Promise<Answer> {
  const { peer, transport, address } = door;
  const message = { intent: 'bond.knock', body: { profile: ownProfile(core), ...extras } } as const;
  const reply = await exchange(
    core,
    { id: peer, transport, addresses: [address] },
    message,
    actor,
    (publicKey, received) => {
      if (!('profile' in received)) return;
      const id = peer === ANYONE ? idOf(received.profile.keys) : peer;
      verifyProfile(core, id, received.profile, { publicKey, transport });
    },
  );
  if (reply.outcome === 'challenge' || reply.outcome === 'pending' || reply.outcome === 'bonded')
    return reply;
  if (reply.outcome === 'error') throw new NuncioError(reply.code, reply.message);
  throw new NuncioError('malformed', 'The reply is of the wrong kind.');
}

function conclude(
  core: Peering,
  knock: SentKnock,
  answer: Answer | { outcome: 'denied' | 'expired' },
): SentKnock {
  const { store } = core;
  const known = store.peers.get(knock.peer);
  // What the owner has decided about that node since the knock outweighs the knock.
  const ended = known
    ? known.state !== 'approval-required' && known.state !== 'bonded' && known.since
    : store.devices.barredSince(knock.peer);
  const isWithdrawn = known?.level === 'blocked' || (ended || 0) >= knock.created;
  const state = isWithdrawn ? 'denied' : answer.outcome === 'challenge' ? 'expired' : answer.outcome;
  store.database.transaction(() => {
    store.knocks.save({ ...knock, state });
    if (answer.outcome === 'bonded' && !isWithdrawn && known?.state !== 'bonded')
      bondWithVerified(core, knock.peer, answer.profile, knock.level, { type: 'OWNER_JOINED' });
  });
  core.events.emit('reply', knock.id);
  return { ...knock, state };
}

/** Asks what has become of a knock. A node that is away leaves it pending. */
export async function followUp(core: Peering, id: string): Promise<SentKnock> {
  const { knocks } = core.store;
  const before = knocks.get(id)!;
  if (before.state !== 'pending') return before;
  const answer = await send(core, before, {}, 'node').catch((error: unknown) =>
    asNuncioError(error).code === 'denied' ? ({ outcome: 'denied' } as const) : undefined,
  );
  const knock = knocks.get(id)!;
  if (knock.state !== 'pending') return knock;
  if (answer && answer.outcome !== 'pending') return conclude(core, knock, answer);
  // An approval on the card's last day may be collected for as long again.
  const isOverdue = knock.until + LIMITS.cardLifetimeMs < Date.now();
  return isOverdue ? conclude(core, knock, { outcome: 'expired' }) : knock;
}

export function keepFollowingUp(core: Peering, knock: SentKnock | undefined): void {
  if (knock?.state === 'pending')
    core.retries.add(`knock ${knock.id}`, async () => (await followUp(core, knock.id)).state === 'pending');
}

function checkDoor(core: Peering, peer: string, referral: WholeReferral | undefined): void {
  const known = core.store.peers.get(peer);
  if (known?.level === 'blocked' || known?.state === 'frozen')
    throw new NuncioError('denied', `${known.name} is ${known.state === 'frozen' ? 'frozen' : 'blocked'}.`);
  if (referral && (referral.subject !== core.identity.id || referral.target !== peer))
    throw new NuncioError('referral-invalid', 'That referral is between two other nodes.');
}

export async function knock(
  core: Peering,
  asked: { address: string; level: Level; note: string | undefined; referral: WholeReferral | undefined },
): Promise<SentKnock> {
  const { level, referral } = asked;
  const created = Date.now();
  const unknown = doorAt(asked.address);
  if (unknown.transport === transportOf(core.identity))
    throw new NuncioError('invalid-input', "That is this node's own address.");
  let answer = await send(core, unknown, {}, 'owner');
  if (answer.outcome === 'pending') throw new NuncioError('malformed', 'That node did not say who it is.');
  const door = { ...unknown, peer: idOf(answer.profile.keys) };
  checkDoor(core, door.peer, referral);
  const note = withoutSecrets(asked.note);
  for (let tries = 0; answer.outcome === 'challenge'; tries += 1) {
    if (tries === MOST_CHALLENGES)
      throw new NuncioError('busy', 'That node keeps asking for more work. Retry later.');
    const proof: Partial<Body<'bond.knock'>> = referral
      ? {
          referral: { referrer: referral.referrer, expires: referral.expires, signature: referral.signature },
        }
      : { work: await solve({ from: core.identity.id, to: door.peer }, answer) };
    answer = await send(
      core,
      door,
      { note: note?.slice(0, LIMITS.summaryCharacters).toWellFormed(), ...proof },
      'owner',
    );
  }
  const id = core.store.knocks.at(door.peer)?.id ?? newId(8);
  const until = Math.min(
    answer.outcome === 'pending' ? answer.until : Infinity,
    Date.now() + LIMITS.cardLifetimeMs,
  );
  const sent = conclude(core, { ...door, id, level, state: 'pending', created, until }, answer);
  keepFollowingUp(core, sent);
  return sent;
}
