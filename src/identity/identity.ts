import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { NuncioError } from '../protocol/errors.ts';
import { profile, type KeyLog } from '../protocol/wire.ts';
import { replaceFile } from '../system/durable-file.ts';
import { commitmentTo, idOf } from './key-log.ts';
import { newOwnerKey, seal, unseal, type OwnerKey } from './passphrase.ts';
import { newSeed, signerFromSeed, type Signer } from './signatures.ts';

const keyFile = z.strictObject({
  version: z.literal(1),
  keys: profile.shape.keys,
  seed: z.string(),
  transportSeed: z.string(),
  salt: z.string(),
  /** Opening it is also the check of the passphrase, so no separate verifier is stored. */
  sealedNextSeed: z.string(),
});
type KeyFile = z.infer<typeof keyFile>;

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
      transportSeed: newSeed(),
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
    return this.#file.transportSeed;
  }

  get transportKey(): string {
    return signerFromSeed(this.#file.transportSeed).publicKey;
  }

  /** Throws `wrong-passphrase` unless the key came from the owner's passphrase. */
  checkOwner(ownerKey: OwnerKey): void {
    unseal(this.#file.sealedNextSeed, ownerKey);
  }

  async changePassphrase(oldKey: OwnerKey, passphrase: string): Promise<void> {
    const { salt, ownerKey } = await newOwnerKey(passphrase);
    this.#replace({
      ...this.#file,
      salt,
      sealedNextSeed: seal(unseal(this.#file.sealedNextSeed, oldKey), ownerKey),
    });
  }

  #replace(file: KeyFile): void {
    replaceFile(this.#path, JSON.stringify(file));
    this.#file = file;
    this.#signer = signerFromSeed(file.seed);
  }
}
