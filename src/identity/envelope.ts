import { fromBase64url, toBase64url } from '@exodus/bytes/base64.js';
import { detach } from '../protocol/attachment.ts';
import { NuncioError } from '../protocol/errors.ts';
import { parse, parseJson } from '../protocol/parse.ts';
import {
  ANYONE,
  type Reply,
  INTENTS,
  WIRE_VERSION,
  envelopeHeader,
  type Envelope,
  type Intent,
  type Message,
} from '../protocol/wire.ts';
import { newId } from '../system/random-id.ts';
import { isSignedBy, type Signer } from './signatures.ts';

const KEY_BYTES = 32;
const SIGNED_FROM = KEY_BYTES + 64;

export function newEnvelope<Of extends Intent>(from: string, to: string, message: Message<Of>): Envelope<Of> {
  return { version: WIRE_VERSION, id: newId(16), from, to, time: Date.now(), ...message };
}

/** The payload of a frame: the signer's key, its signature, then the exact bytes that were signed. */
export const payloadOf = (publicKey: string, signature: Uint8Array, signed: Uint8Array): Buffer =>
  Buffer.concat([fromBase64url(publicKey), signature, signed]);

export function signEnvelope(signer: Signer, envelope: Envelope): Buffer {
  const bytes = Buffer.from(JSON.stringify(envelope));
  return payloadOf(signer.publicKey, signer.sign('envelope', bytes), bytes);
}

/** Checks the signature before anything is parsed. Whose key it is remains for the caller to establish. */
export function verifyPayload(payload: Buffer): { publicKey: string; signed: Buffer } {
  if (payload.length <= SIGNED_FROM)
    throw new NuncioError('malformed', 'The payload is too short to be signed.');
  const publicKey = toBase64url(payload.subarray(0, KEY_BYTES));
  const signed = payload.subarray(SIGNED_FROM);
  if (!isSignedBy(publicKey, 'envelope', signed, payload.subarray(KEY_BYTES, SIGNED_FROM))) {
    throw new NuncioError('bad-signature');
  }
  return { publicKey, signed };
}

/** Worded for the asker, whose node may be too old to do more than show it. */
function versionRefusal(answerer: number, asker: number): NuncioError {
  const who = asker < answerer ? 'You must upgrade your Nuncio' : 'Its owner must upgrade their Nuncio';
  return new NuncioError(
    'unsupported-version',
    `The other node speaks version ${answerer} of the protocol, and yours speaks version ${asker}. ${who}. Bonds and invites are kept.`,
  );
}

/** Version 1 refuses with its number alone, so the asker's node adds who must upgrade. */
export function withWhoMustUpgrade(error: unknown): unknown {
  const isMismatch = error instanceof NuncioError && error.code === 'unsupported-version';
  const theirs = isMismatch && /^This node speaks version (\d+)/.exec(error.message)?.[1];
  return theirs ? versionRefusal(Number(theirs), WIRE_VERSION) : error;
}

export function parseVerifiedEnvelope(signed: Buffer): Envelope {
  const value = parseJson(signed.toString(), 'malformed');
  const version = (value as { version?: unknown } | null)?.version;
  if (typeof version === 'number' && version !== WIRE_VERSION) throw versionRefusal(WIRE_VERSION, version);
  const header = parse(envelopeHeader, value, 'malformed');
  if (!Object.hasOwn(INTENTS, header.intent)) throw new NuncioError('unknown-intent');
  return { ...header, body: parse(INTENTS[header.intent as Intent], header.body, 'malformed') } as Envelope;
}

/**
 * A reply is fresh because it names the envelope that it answers, so its own time is not checked.
 * A chunk's bytes are not signed: the caller checks them against a hash that is.
 */
export function openReply(payload: Buffer, sent: Envelope): { publicKey: string; reply: Reply } {
  const { head, attachment } = detach(payload, SIGNED_FROM);
  const { publicKey, signed } = verifyPayload(head);
  const envelope = parseVerifiedEnvelope(signed);
  if ((sent.to !== ANYONE && envelope.from !== sent.to) || envelope.to !== sent.from)
    throw new NuncioError('wrong-recipient');
  if (envelope.intent !== 'reply' || envelope.body.envelope !== sent.id) throw new NuncioError('replay');
  const { reply } = envelope.body;
  const size =
    reply.outcome === 'answered' && reply.content.type === 'chunk' ? reply.content.size : undefined;
  if (attachment?.length !== size) throw new NuncioError('malformed');
  return { publicKey, reply: { ...reply, ...(attachment && { attachment }) } };
}
