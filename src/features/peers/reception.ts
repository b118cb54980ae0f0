import type { Conversations } from '../../actors/conversations.ts';
import { type Principal, principalOf, STRANGER } from '../../gate/principal.ts';
import { type Received, refusal, type ServedIntent } from '../../gate/served.ts';
import { newEnvelope, parseVerifiedEnvelope, signEnvelope, verifyPayload } from '../../identity/envelope.ts';
import { currentKey } from '../../identity/key-log.ts';
import { attach } from '../../protocol/attachment.ts';
import { asNuncioError, NuncioError, type ErrorCode } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { MINUTE } from '../../protocol/time.ts';
import { ANYONE, isBondMessage, type Envelope, type Reply } from '../../protocol/wire.ts';
import type { Origin, Refusal } from './diplomat-link.ts';
import type { Peering } from './parts.ts';
import { markRefused, verifyProfile } from './profiles.ts';
import { heardFrom } from './send.ts';

type Needs = Peering & { conversations: Conversations; metrics: { latency: { startTimer(): () => void } } };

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
function identify(
  core: Needs,
  envelope: Envelope,
  came: { publicKey: string; transport: string },
): Principal {
  const peer = core.store.peers.get(envelope.from) ?? core.store.peers.guestWith(envelope.from);
  if (isBondMessage(envelope)) verifyProfile(core, envelope.from, envelope.body.profile, came);
  else if (peer && (currentKey(peer.profile.keys) !== came.publicKey || peer.transport !== came.transport))
    throw new NuncioError('unknown-key');
  return peer ? principalOf(peer.id) : STRANGER;
}

/** Until a signature says more, a message is put down to whoever holds the connection. */
const holderOf = ({ store }: Needs, { transport }: Origin): Principal =>
  principalOf(store.peers.atTransport(transport)?.id ?? STRANGER.id);

export async function receiveFault(core: Needs, origin: Origin, code: ErrorCode): Promise<void> {
  await core.gate.run(holderOf(core, origin), refusal(core.store, new NuncioError(code)), {});
}

/** Everything that a peer sends comes through here. If the audit cannot be written this rejects, and nothing is sent. */
export async function receive(core: Needs, origin: Origin, payload: Buffer): Promise<Buffer | Refusal> {
  const { identity, store } = core;
  const stopClock = core.metrics.latency.startTimer();
  const received: Partial<Received> = {};
  let sender: Principal | undefined;
  let envelope: Envelope | undefined;
  let release: (() => void) | undefined;
  let reply: Reply;
  try {
    const { publicKey, signed } = verifyPayload(payload);
    received.publicKey = publicKey;
    received.message = envelope = parseVerifiedEnvelope(signed);
    const isFirstKnock = envelope.intent === 'bond.knock' && envelope.to === ANYONE;
    if (envelope.to !== identity.id && !isFirstKnock) throw new NuncioError('wrong-recipient');
    sender = identify(core, envelope, { publicKey, transport: origin.transport });
    checkClock(envelope);
    release = store.seenEnvelopes.claim(envelope);
    received.accepted = envelope;
    heardFrom(core, envelope.from);
    markRefused(core, envelope.from, false);
    if (envelope.intent === 'reply')
      throw new NuncioError('unknown-intent', 'A reply cannot open an exchange.');
    ({ reply } = (await core.conversations.serve(sender, received as Received<ServedIntent>)).result);
  } catch (thrown) {
    const error = asNuncioError(thrown);
    ({ reply } = (
      await core.gate.run(sender ?? holderOf(core, origin), refusal(store, error), received)
    ).result);
    // With no sender established there is nobody to address an envelope to.
    if (!sender) return { code: error.code, message: error.message };
  } finally {
    release?.();
    stopClock();
  }
  const { from, id } = envelope!;
  const { attachment, ...said } = reply;
  const answer = newEnvelope(identity.id, from, { intent: 'reply', body: { envelope: id, reply: said } });
  return attach(signEnvelope(identity.signer, answer), attachment);
}
