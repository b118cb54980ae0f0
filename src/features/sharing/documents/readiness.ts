import { accessSync, constants, readdirSync, statSync } from 'node:fs';
import type { Store } from '../../../store/store.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';

/** Nothing, unless it is a folder that can be read. Inode numbers are reused, so a time goes with the number. */
const identityOf = (folder: string): string | undefined =>
  unlessFailing(() => {
    const stats = statSync(folder, { bigint: true });
    accessSync(folder, constants.R_OK | constants.X_OK);
    return stats.isDirectory() && stats.nlink > 0n ? `${stats.ino}:${stats.birthtimeNs}` : undefined;
  });

const isEmpty = (folder: string): boolean =>
  unlessFailing(() => readdirSync(folder).every((name) => name.startsWith('.'))) ?? true;

/** Whether the index stands for the notes. While it does not, "not found" would be false. */
export class Readiness {
  /** The Vault may have another index than at the last inventory. */
  isInDoubt = false;
  readonly #root: string;
  readonly #facts: Store['facts'];

  constructor(root: string, { facts }: Store) {
    this.#root = root;
    this.#facts = facts;
  }

  get isReady(): boolean {
    return !this.isInDoubt && !this.isRebuilding && this.#isKnown(identityOf(this.#root));
  }

  /** It is stored, since the node may stop half way. */
  get isRebuilding(): boolean {
    return this.#facts.get('isRebuilding') ?? false;
  }

  set isRebuilding(isRebuilding: boolean) {
    if (isRebuilding !== this.isRebuilding) this.#facts.set('isRebuilding', isRebuilding);
  }

  /** `empty` is another folder in the place of the one that held notes, as a disk that is not mounted leaves. */
  absence(): 'missing' | 'empty' | undefined {
    const identity = identityOf(this.#root);
    if (!identity) return 'missing';
    return !this.#isKnown(identity) && isEmpty(this.#root) ? 'empty' : undefined;
  }

  /** Called before each walk. The notes of a folder that was away or swapped are all read again. */
  lookAtFolder(): void {
    const [root, identity] = [this.#root, identityOf(this.#root)];
    if (!this.#isKnown(identity)) this.isRebuilding = true;
    const known = this.#facts.get('vaultFolder');
    if (identity && (known?.root !== root || known.identity !== identity) && !isEmpty(root))
      this.#facts.set('vaultFolder', { root, identity });
  }

  #isKnown(identity: string | undefined): boolean {
    const known = this.#facts.get('vaultFolder');
    return identity !== undefined && (known?.root !== this.#root || known.identity === identity);
  }
}
