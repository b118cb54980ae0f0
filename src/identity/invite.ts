import { sha256 } from '#primitives';
import { fromBase64url, toBase64url } from '@exodus/bytes/base64.js';
import { base32 } from 'multiformats/bases/base32';
import { NuncioError } from '../protocol/errors.ts';
import { SECOND } from '../protocol/time.ts';
import { readPasted, writePastable } from './pasted-text.ts';
import { isSignedBy, signerFromSeed, type Signer } from './signatures.ts';

const PREFIX = 'nuncio1';
/** Where each fixed field ends; the addresses follow. */
const END = { id: 20, transportKey: 52, secret: 68, expires: 72 };

export interface Invite {
  id: string;
  transportKey: string;
  secret: Buffer;
  expires: number;
  addresses: string[];
}

export function newInviteSecret(): Buffer {
  return crypto.getRandomValues(Buffer.alloc(END.secret - END.transportKey));
}

/** The inviter stores only this key's public half, so reading its store gives nobody a way in. */
export function inviteSigner(secret: Buffer): Signer {
  return signerFromSeed(toBase64url(sha256(secret)));
}

export function proveInvite(invite: Invite, joiner: string): { invite: string; proof: string } {
  const signer = inviteSigner(invite.secret);
  return {
    invite: signer.publicKey,
    proof: toBase64url(signer.sign('invite', `${invite.id} ${joiner}`)),
  };
}

export function isInviteProved(
  offer: { invite: string; proof: string },
  inviter: string,
  joiner: string,
): boolean {
  return isSignedBy(offer.invite, 'invite', `${inviter} ${joiner}`, fromBase64url(offer.proof));
}

export function writeInvite(invite: Invite): string {
  const expires = Buffer.alloc(END.expires - END.secret);
  expires.writeUInt32BE(Math.floor(invite.expires / SECOND));
  const fields = Buffer.concat([
    base32.baseDecode(invite.id),
    fromBase64url(invite.transportKey),
    invite.secret,
    expires,
    Buffer.from(invite.addresses.join(' ')),
  ]);
  return writePastable(PREFIX, fields);
}

export function readInvite(text: string): Invite {
  const fields = readPasted(PREFIX, text);
  if (!fields || fields.length < END.expires)
    throw new NuncioError('invite-mistyped', undefined, 'Copy all of it again. It has not been spent.');
  return {
    id: base32.baseEncode(fields.subarray(0, END.id)),
    transportKey: toBase64url(fields.subarray(END.id, END.transportKey)),
    secret: fields.subarray(END.transportKey, END.secret),
    expires: fields.readUInt32BE(END.secret) * SECOND,
    addresses: fields.toString('utf8', END.expires).split(' ').filter(Boolean),
  };
}
