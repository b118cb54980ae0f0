import { receiveChanges } from '../devices/receiving.ts';
import { newEnvelope, parseVerifiedEnvelope, signEnvelope, verifyPayload } from '../identity/envelope.ts';
import { currentKey } from '../identity/key-log.ts';
import { asNuncioError, NuncioError, type ErrorCode } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { MINUTE } from '../protocol/time.ts';
import { ANYONE, isBondMessage, type BondIntent, type Envelope, type Reply } from '../protocol/wire.ts';
import { errorReply } from './attempt.ts';
import type { Core } from './core.ts';
import type { Origin, Refusal } from './diplomat-link.ts';
import { serveVerifiedKnock } from './door.ts';
import { redeemVerifiedJoin } from './invitations.ts';
import { keepFollowingUp } from './knocking.ts';
import { applyVerifiedProfile, ownProfile, verifyProfile } from './profiles.ts';
import { recordServed, type Sender } from './served-record.ts';
import { isInGoodStanding, STRANGER } from './standing.ts';

function checkClock({ time }: Envelope): void {
  const gap = time - Date.now();
  if (Math.abs(gap) <= LIMITS.clockSkewMs) return;
  const minutes = Math.round(Math.abs(gap) / MINUTE);
  const direction = gap > 0 ? 'ahead of' : 'behind';
  throw new NuncioError(
    'clock-skew',
    `The sender's clock is ${minutes} minutes ${direction} the recipient's; up to ${LIMITS.clockSkewMs / MINUTE} are allowed.`,
  );
}

/** Whose message it is. A captured envelope is no use over another connection, whose end would get the reply. */
function identify(core: Core, envelope: Envelope, came: { publicKey: string; transport: string }): string {
  const peer = core.store.peers.get(envelope.from);
  if (isBondMessage(envelope)) verifyProfile(core, envelope.from, envelope.body.profile, came);
  else if (peer && (currentKey(peer.profile.keys) !== came.publicKey || peer.transport !== came.transport))
    throw new NuncioError('unknown-key');
  return peer?.id ?? STRANGER;
}

function serveVerifiedBondMessage(core: Core, sender: Sender, envelope: Envelope<BondIntent>): Reply {
  const known = core.store.peers.get(envelope.from);
  const peer = envelope.intent === 'bond.join' ? redeemVerifiedJoin(core, envelope) : known;
  if (!isInGoodStanding(peer)) throw new NuncioError('denied');
  applyVerifiedProfile(core, peer, envelope.body.profile);
  const reply: Reply = { outcome: 'bonded', profile: ownProfile(core) };
  const rules = [envelope.intent === 'bond.join' ? 'invite:proved' : `default:${peer.level}`];
  recordServed(
    core,
    { ...sender, asker: peer.id },
    { message: envelope, decision: { verdict: 'allow', rules }, reply },
  );
  return reply;
}

async function serve(core: Core, sender: Sender, envelope: Envelope): Promise<Reply> {
  if (envelope.intent === 'reply')
    throw new NuncioError('unknown-intent', 'A reply cannot open an exchange.');
  const admit = (): void => {
    if (sender.asker !== STRANGER) core.conversations.admit(sender.asker);
  };
  if (envelope.intent === 'file.chunk') return core.transfers.serveChunk(sender, envelope, admit);
  admit();
  if (envelope.intent === 'state.sync')
    return core.store.database.together(() => receiveChanges(core, sender, envelope));
  if (envelope.intent === 'bond.knock')
    return core.store.database.together(() => serveVerifiedKnock(core, sender, envelope));
  // A greeting makes no bond. From a node that the owner knocked at, it is a reason to ask.
  if (envelope.intent === 'peer.hello') keepFollowingUp(core, core.store.knocks.at(envelope.from));
  if (!isBondMessage(envelope)) return (await core.conversations.serve(sender, envelope)).reply;
  const reply = await core.store.database.together(() => serveVerifiedBondMessage(core, sender, envelope));
  core.events.emit('greeted', envelope.from);
  return reply;
}

async function refuse(core: Core, sender: Sender, error: NuncioError, message?: Envelope): Promise<Reply> {
  if (error.code === 'internal') core.log.error({ err: error.cause }, 'a message could not be served');
  const reply = errorReply(error);
  const decision = { verdict: 'deny' as const, rules: [`limit:${error.code}`] };
  await core.store.database.together(() => recordServed(core, sender, { message, decision, reply }));
  return reply;
}

/** Until a signature says more, a message is put down to whoever holds the connection. */
const senderAt = (core: Core, { transport }: Origin): Sender => ({
  asker: core.store.peers.atTransport(transport)?.id ?? STRANGER,
});

export async function receiveFault(core: Core, origin: Origin, code: ErrorCode): Promise<void> {
  await refuse(core, senderAt(core, origin), new NuncioError(code));
}

/** Everything that a peer sends comes through here. If the audit cannot be written this rejects, and nothing is sent. */
export async function receive(core: Core, origin: Origin, payload: Buffer): Promise<Buffer | Refusal> {
  const { identity, store } = core;
  const stopClock = core.metrics.latency.startTimer();
  let sender: Sender | undefined;
  let publicKey: string | undefined;
  let envelope: Envelope | undefined;
  let release: (() => void) | undefined;
  let reply: Reply;
  try {
    const verified = verifyPayload(payload);
    publicKey = verified.publicKey;
    envelope = parseVerifiedEnvelope(verified.signed);
    const isFirstKnock = envelope.intent === 'bond.knock' && envelope.to === ANYONE;
    if (envelope.to !== identity.id && !isFirstKnock) throw new NuncioError('wrong-recipient');
    sender = { asker: identify(core, envelope, { publicKey, transport: origin.transport }), publicKey };
    checkClock(envelope);
    release = store.seenEnvelopes.claim(envelope);
    sender.accepted = envelope;
    reply = await serve(core, sender, envelope);
  } catch (thrown) {
    const error = asNuncioError(thrown);
    reply = await refuse(core, sender ?? { ...senderAt(core, origin), publicKey }, error, envelope);
    // With no sender established there is nobody to address an envelope to.
    if (!sender) return { code: error.code, message: error.message };
  } finally {
    release?.();
    stopClock();
  }
  const { from, id } = envelope!;
  return signEnvelope(
    identity.signer,
    newEnvelope(identity.id, from, { intent: 'reply', body: { envelope: id, reply } }),
  );
}
