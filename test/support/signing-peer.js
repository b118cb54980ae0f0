import { randomBytes } from 'node:crypto';
import {
  newEnvelope,
  parseVerifiedEnvelope,
  signEnvelope,
  verifyPayload,
} from '../../src/identity/envelope.ts';
import { proveInvite, readInvite } from '../../src/identity/invite.ts';
import { transportOf, commitmentTo, idOf } from '../../src/identity/key-log.ts';
import { newSeed, signerFromSeed } from '../../src/identity/signatures.ts';
import { detach } from '../../src/protocol/attachment.ts';
import { rawPeer } from './raw-peer.js';

export function summaryRead(question, request = randomBytes(8).toString('hex')) {
  return { intent: 'summary.read', body: { request, question } };
}

export function replyIn(payload) {
  const { head, attachment } = detach(payload, 96);
  const { reply } = parseVerifiedEnvelope(verifyPayload(head).signed).body;
  return attachment ? { ...reply, attachment } : reply;
}

/** A node's keys and nothing else. It signs whatever it is given. */
export function newSender(name) {
  const [signer, transportSeed] = [signerFromSeed(newSeed()), newSeed()];
  const keys = [{ key: signer.publicKey, next: commitmentTo(signerFromSeed(newSeed()).publicKey) }];
  const profile = { name, keys, transportKey: signerFromSeed(transportSeed).publicKey, addresses: [] };
  const id = idOf(keys);
  return {
    id,
    signer,
    profile,
    transportSeed,
    transport: transportOf(profile),
    /** `changes` replaces or adds fields of the envelope. */
    sign: (to, message, changes) => signEnvelope(signer, { ...newEnvelope(id, to, message), ...changes }),
    joinWith: (invite) => ({
      intent: 'bond.join',
      body: { profile, ...proveInvite(readInvite(invite), id) },
    }),
  };
}

/** A sender with a connection to one test node. An unsigned refusal comes back as outcome `refused`. */
export async function signingPeer(name, node, options) {
  const sender = newSender(name);
  const raw = await rawPeer({ transportSeed: sender.transportSeed, ...options });
  const open = ({ payload, refusal }) =>
    payload ? replyIn(payload) : refusal && { outcome: 'refused', ...refusal };
  const sendPayload = async (payload) => open(await raw.request(node.address, payload));
  const send = (message, changes) => sendPayload(sender.sign(node.id, message, changes));
  return {
    ...sender,
    send,
    sendPayload,
    sendBytes: async (bytes) => open(await raw.sendBytes(node.address, bytes, { end: true })),
    ask: (question) => send(summaryRead(question)),
    list: () => send({ intent: 'metadata.read', body: { request: randomBytes(8).toString('hex') } }),
    join: (invite) => send(sender.joinWith(invite)),
    hangUp: () => Promise.all(raw.node.getConnections().map((each) => each.abort(new Error('Hung up.')))),
    stop: raw.stop,
  };
}

export async function signingFriend(name, node) {
  const peer = await signingPeer(name, node);
  const reply = await peer.join((await node.call('invite')).invite);
  if (reply.outcome !== 'bonded') throw new Error(`${name} did not bond: ${JSON.stringify(reply)}`);
  return peer;
}
