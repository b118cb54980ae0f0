import { running } from '../../gate/parts.ts';
import { responseTypeOf } from '../../gate/served.ts';
import { openReply, newEnvelope, signEnvelope, withWhoMustUpgrade } from '../../identity/envelope.ts';
import { currentKey, transportOf } from '../../identity/key-log.ts';
import { asNuncioError, NuncioError } from '../../protocol/errors.ts';
import type { BondIntent, Message, Profile, Reply } from '../../protocol/wire.ts';
import type { Peer } from '../../store/peers.ts';
import type { Peering } from './parts.ts';
import { applyVerifiedProfile, markRefused, ownProfile, verifyProfile } from './profiles.ts';

interface Contact {
  id: string;
  transport: string;
  addresses: string[];
}

/** Work that must be on disk in the same commit as the audit record. */
interface Alongside {
  sending?(): void;
  received?(reply: Reply): void;
}

const contactOf = ({ id, transport, profile }: Peer): Contact => ({
  id,
  transport,
  addresses: profile.addresses,
});

/** A greeting that failed may wait for hours, and the peer lacks this node's new address until then. */
export const heardFrom = ({ retries }: Peering, peer: string): void => retries.hurry(`greet ${peer}`);

/** Audits, sends, and audits the reply. `authenticate` throws unless the reply's key is the peer's. */
export async function exchange(
  core: Peering,
  to: Contact,
  message: Message,
  actor: string,
  authenticate: (publicKey: string, reply: Reply) => void,
  alongside: Alongside = {},
): Promise<Reply> {
  const { store, identity } = core;
  const { link } = running(core);
  const about = { actor, peer: to.id, intent: message.intent };
  const left =
    'profile' in message.body
      ? { profile: message.body.profile, note: 'note' in message.body ? message.body.note : undefined }
      : message.body;
  await store.database.groupCommit(() => {
    alongside.sending?.();
    store.audit.append({ kind: 'sent', ...about, decision: 'allow', left });
  });
  const envelope = newEnvelope(identity.id, to.id, message);
  let opened: ReturnType<typeof openReply>;
  try {
    opened = openReply(await link.send(to, signEnvelope(identity.signer, envelope)), envelope);
    authenticate(opened.publicKey, opened.reply);
  } catch (error) {
    const { code } = asNuncioError(error);
    await store.database.groupCommit(() =>
      store.audit.append({ kind: 'received', ...about, decision: 'deny', error: code }),
    );
    throw withWhoMustUpgrade(error);
  }
  const { publicKey, reply } = opened;
  await store.database.groupCommit(() => {
    alongside.received?.(reply);
    store.peers.markSeen(to.id);
    const error = reply.outcome === 'error' ? reply.code : undefined;
    store.audit.append({
      kind: 'received',
      ...about,
      publicKey,
      decision: 'allow',
      responseType: responseTypeOf(reply),
      error,
    });
  });
  heardFrom(core, to.id);
  return reply;
}

/** Sends a message that carries this node's profile, and returns the peer's, verified. */
export async function exchangeProfiles(
  core: Peering,
  to: Contact,
  message: Message<BondIntent>,
  actor: string,
): Promise<Profile> {
  const reply = await exchange(core, to, message, actor, (publicKey, received) => {
    if (received.outcome === 'bonded')
      return verifyProfile(core, to.id, received.profile, { publicKey, transport: to.transport });
    throw received.outcome === 'error'
      ? new NuncioError(received.code, received.message)
      : new NuncioError('denied', 'The other node refused.');
  });
  return (reply as Extract<Reply, { outcome: 'bonded' }>).profile;
}

/** Tells a bonded peer where this node is and which key it has, and learns the same in return. */
export async function greet(core: Peering, peer: Peer): Promise<Peer> {
  const hello = (contact: Contact): Promise<Profile> =>
    exchangeProfiles(core, contact, { intent: 'peer.hello', body: { profile: ownProfile(core) } }, 'node');
  const { nextTransportKey } = peer.profile;
  const profile = await hello(contactOf(peer)).catch((error: unknown) => {
    if (asNuncioError(error).code !== 'unreachable' || !nextTransportKey) throw error;
    // It may have rotated its key while this node was away.
    return hello({ ...contactOf(peer), transport: transportOf({ transportKey: nextTransportKey }) });
  });
  const current = core.store.peers.get(peer.id)!;
  if (current.state !== 'bonded') throw new NuncioError('denied');
  // A reply that was slow on its way must not put back a key that has been replaced since.
  return profile.keys.length < current.profile.keys.length
    ? current
    : applyVerifiedProfile(core, current, profile);
}

/** Greets, and keeps a refusal: a node is not told in any other way that its bond was ended. */
export const checkBond = (core: Peering, peer: Peer): Promise<Peer> =>
  greet(core, peer).catch((error: unknown) => {
    if (core.running && asNuncioError(error).code === 'denied') markRefused(core, peer.id, true);
    throw error;
  });

/** Sends to a bonded peer. Where either side's key has moved on, the two catch up and it is sent once more. */
export async function sendToPeer(
  core: Peering,
  peer: Peer,
  message: Message,
  actor: string,
  alongside?: Alongside,
): Promise<Reply> {
  const send = async (to: Peer): Promise<Reply> => {
    const authenticate = (publicKey: string, reply: Reply): void => {
      const isOursUnknown = reply.outcome === 'error' && reply.code === 'unknown-key';
      if (isOursUnknown || publicKey !== currentKey(to.profile.keys)) throw new NuncioError('unknown-key');
    };
    const reply = await exchange(core, contactOf(to), message, actor, authenticate, alongside);
    if (reply.outcome !== 'denied' && reply.outcome !== 'error') markRefused(core, to.id, false);
    return reply;
  };
  try {
    return await send(peer);
  } catch (error) {
    if (asNuncioError(error).code !== 'unknown-key') throw error;
    return send(await greet(core, peer));
  }
}
