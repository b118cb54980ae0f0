import { hash, randomBytes } from 'node:crypto';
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
  return randomBytes(END.secret - END.transportKey);
}

/** The inviter stores only this key's public half, so reading its store gives nobody a way in. */
export function inviteSigner(secret: Buffer): Signer {
  return signerFromSeed(hash('sha256', secret, 'base64url'));
}

export function proveInvite(invite: Invite, joiner: string): { invite: string; proof: string } {
  const signer = inviteSigner(invite.secret);
  return {
    invite: signer.publicKey,
    proof: signer.sign('invite', `${invite.id} ${joiner}`).toString('base64url'),
  };
}

export function isInviteProved(
  offer: { invite: string; proof: string },
  inviter: string,
  joiner: string,
): boolean {
  return isSignedBy(offer.invite, 'invite', `${inviter} ${joiner}`, Buffer.from(offer.proof, 'base64url'));
}

export function writeInvite(invite: Invite): string {
  const expires = Buffer.alloc(END.expires - END.secret);
  expires.writeUInt32BE(Math.floor(invite.expires / SECOND));
  const fields = Buffer.concat([
    base32.baseDecode(invite.id),
    Buffer.from(invite.transportKey, 'base64url'),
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
    transportKey: fields.toString('base64url', END.id, END.transportKey),
    secret: fields.subarray(END.transportKey, END.secret),
    expires: fields.readUInt32BE(END.secret) * SECOND,
    addresses: fields.toString('utf8', END.expires).split(' ').filter(Boolean),
  };
}
