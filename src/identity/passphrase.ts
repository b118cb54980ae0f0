import { createCipheriv, createDecipheriv, randomBytes, scrypt } from 'node:crypto';
import { NuncioError } from '../protocol/errors.ts';

const SHORTEST_PASSPHRASE = 8;
const SCRYPT = { N: 2 ** 17, r: 8, p: 1, maxmem: 256 * 1024 * 1024 };
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** What the passphrase becomes after the slow step. Holding it is what makes a caller the owner. */
export type OwnerKey = string;

export function deriveOwnerKey(passphrase: string, salt: string): Promise<OwnerKey> {
  return new Promise((resolve, reject) => {
    // Keyboards differ in how they spell an accent, and nobody sees a space at the end.
    scrypt(passphrase.normalize('NFKC').trim(), Buffer.from(salt, 'base64url'), 32, SCRYPT, (error, key) =>
      error ? reject(error) : resolve(key.toString('base64url')),
    );
  });
}

export async function newOwnerKey(passphrase: string): Promise<{ salt: string; ownerKey: OwnerKey }> {
  if (passphrase.trim().length < SHORTEST_PASSPHRASE) {
    throw new NuncioError('invalid-input', `A passphrase needs at least ${SHORTEST_PASSPHRASE} characters.`);
  }
  const salt = randomBytes(16).toString('base64url');
  return { salt, ownerKey: await deriveOwnerKey(passphrase, salt) };
}

export function seal(secret: string, ownerKey: OwnerKey): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv('aes-256-gcm', Buffer.from(ownerKey, 'base64url'), nonce);
  return Buffer.concat([nonce, cipher.update(secret), cipher.final(), cipher.getAuthTag()]).toString(
    'base64url',
  );
}

export function unseal(sealed: string, ownerKey: OwnerKey): string {
  const bytes = Buffer.from(sealed, 'base64url');
  try {
    const decipher = createDecipheriv(
      'aes-256-gcm',
      Buffer.from(ownerKey, 'base64url'),
      bytes.subarray(0, NONCE_BYTES),
    );
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([
      decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)),
      decipher.final(),
    ]).toString();
  } catch {
    throw new NuncioError('wrong-passphrase');
  }
}
