import { hkdfSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { profile, type KeyLog } from '../protocol/wire.ts';
import { replaceFile } from '../system/durable-file.ts';
import { commitmentTo, idOf, rotationStatement } from './key-log.ts';
import { newOwnerKey, seal, unseal, type OwnerKey } from './passphrase.ts';
import { newSeed, signerFromSeed, type Signer } from './signatures.ts';

const keyFile = z.strictObject({
  version: z.literal(1),
  keys: profile.shape.keys,
  seed: z.string(),
  nextTransportKey: z.string(),
  salt: z.string(),
  /** Opening it is also the check of the passphrase, so no separate verifier is stored. */
  sealedNextSeed: z.string(),
});
type KeyFile = z.infer<typeof keyFile>;

/** Derived one way from the identity key, so it changes with that, and tells the Diplomat nothing about it. */
const transportSeedOf = (seed: string): string =>
  Buffer.from(hkdfSync('sha256', Buffer.from(seed, 'base64url'), '', 'nuncio/1 transport', 32)).toString(
    'base64url',
  );
const transportKeyOf = (seed: string): string => signerFromSeed(transportSeedOf(seed)).publicKey;

/** The node's keys, and the file that holds them. */
export class Identity {
  readonly id: string;
  readonly #path: string;
  #file: KeyFile;
  #signer: Signer;

  private constructor(path: string, file: KeyFile) {
    this.#path = path;
    this.id = idOf(file.keys);
    this.#file = file;
    this.#signer = signerFromSeed(file.seed);
  }

  static async create(path: string, passphrase: string): Promise<Identity> {
    const { salt, ownerKey } = await newOwnerKey(passphrase);
    const [seed, nextSeed] = [newSeed(), newSeed()];
    const file: KeyFile = {
      version: 1,
      keys: [{ key: signerFromSeed(seed).publicKey, next: commitmentTo(signerFromSeed(nextSeed).publicKey) }],
      seed,
      nextTransportKey: transportKeyOf(nextSeed),
      salt,
      sealedNextSeed: seal(nextSeed, ownerKey),
    };
    replaceFile(path, JSON.stringify(file));
    return new Identity(path, file);
  }

  static load(path: string): Identity {
    try {
      return new Identity(path, keyFile.parse(JSON.parse(readFileSync(path, 'utf8'))));
    } catch {
      throw new NuncioError(
        'unusable-home',
        `The node's key, ${path}, is missing or cannot be read.`,
        'Put that file back from a backup. A new key would be another node, with none of these bonds.',
      );
    }
  }

  get signer(): Signer {
    return this.#signer;
  }

  get keys(): KeyLog {
    return this.#file.keys;
  }

  get salt(): string {
    return this.#file.salt;
  }

  get transportSeed(): string {
    return transportSeedOf(this.#file.seed);
  }

  get transportKey(): string {
    return transportKeyOf(this.#file.seed);
  }

  get nextTransportKey(): string {
    return this.#file.nextTransportKey;
  }

  /** Moves on to the key that was committed to. Without the owner key, that one cannot be unsealed. */
  rotate(ownerKey: OwnerKey): void {
    const { keys, salt, sealedNextSeed } = this.#file;
    if (keys.length >= LIMITS.keysPerNode)
      throw new NuncioError('denied', `A node can have ${LIMITS.keysPerNode} keys in its life.`);
    const [seed, nextSeed] = [unseal(sealedNextSeed, ownerKey), newSeed()];
    const signer = signerFromSeed(seed);
    const next = commitmentTo(signerFromSeed(nextSeed).publicKey);
    const signature = signer
      .sign('rotation', rotationStatement(this.id, keys.length, next))
      .toString('base64url');
    this.#replace({
      version: 1,
      keys: [...keys, { key: signer.publicKey, next, signature }],
      seed,
      nextTransportKey: transportKeyOf(nextSeed),
      salt,
      sealedNextSeed: seal(nextSeed, ownerKey),
    });
  }

  /** Throws `wrong-passphrase` unless the key came from the owner's passphrase. */
  checkOwner(ownerKey: OwnerKey): void {
    unseal(this.#file.sealedNextSeed, ownerKey);
  }

  async changePassphrase(oldKey: OwnerKey, passphrase: string): Promise<OwnerKey> {
    const { salt, ownerKey } = await newOwnerKey(passphrase);
    this.#replace({
      ...this.#file,
      salt,
      sealedNextSeed: seal(unseal(this.#file.sealedNextSeed, oldKey), ownerKey),
    });
    return ownerKey;
  }

  #replace(file: KeyFile): void {
    replaceFile(this.#path, JSON.stringify(file));
    this.#file = file;
    this.#signer = signerFromSeed(file.seed);
  }
}
