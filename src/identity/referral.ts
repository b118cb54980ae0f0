import { base32 } from 'multiformats/bases/base32';
import { NuncioError } from '../protocol/errors.ts';
import type { Referral } from '../protocol/wire.ts';
import { readPasted, writePastable } from './pasted-text.ts';
import { isSignedBy, type Signer } from './signatures.ts';

const PREFIX = 'nuncioref1';
/** Where each field ends. */
const END = { referrer: 20, subject: 40, target: 60, expires: 66, signature: 130 };
const EXPIRY_BYTES = END.expires - END.target;

export interface WholeReferral extends Referral {
  /** Who may knock with it. */
  subject: string;
  /** On whose door. */
  target: string;
}
type Terms = Omit<WholeReferral, 'signature'>;

const statementOf = ({ referrer, subject, target, expires }: Terms): string =>
  `${referrer} ${subject} ${target} ${expires}`;

export function writeReferral(signer: Signer, terms: Terms): string {
  const expires = Buffer.alloc(EXPIRY_BYTES);
  expires.writeUIntBE(terms.expires, 0, EXPIRY_BYTES);
  const ids = [terms.referrer, terms.subject, terms.target].map((id) => base32.baseDecode(id));
  return writePastable(PREFIX, Buffer.concat([...ids, expires, signer.sign('referral', statementOf(terms))]));
}

export function readReferral(text: string): WholeReferral {
  const fields = readPasted(PREFIX, text);
  if (fields?.length !== END.signature)
    throw new NuncioError(
      'referral-invalid',
      'The referral is incomplete or has a wrong character.',
      'Copy all of it again.',
    );
  return {
    referrer: base32.baseEncode(fields.subarray(0, END.referrer)),
    subject: base32.baseEncode(fields.subarray(END.referrer, END.subject)),
    target: base32.baseEncode(fields.subarray(END.subject, END.target)),
    expires: fields.readUIntBE(END.target, EXPIRY_BYTES),
    signature: fields.toString('base64url', END.expires),
  };
}

export function isReferralSignedBy(publicKey: string, referral: WholeReferral): boolean {
  return isSignedBy(
    publicKey,
    'referral',
    statementOf(referral),
    Buffer.from(referral.signature, 'base64url'),
  );
}
