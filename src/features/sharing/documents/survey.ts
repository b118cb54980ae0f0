import type { LinkedSheet } from '../../../protocol/jobs.ts';
import { WHOLE_VAULT } from '../../../protocol/paths.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { Document } from '../../../store/documents.ts';
import type { Store } from '../../../store/store.ts';
import { isWalked, type Skipped, startsFor, type Walk, walkVault } from './walk.ts';
import { FolderWatcher } from './watcher.ts';

export const RESCAN_MS = 5 * MINUTE;

export const sheetsOf = ({ sheets }: Document): LinkedSheet[] => JSON.parse(sheets ?? '[]') as LinkedSheet[];

/** Walks those parts of the vault that may have changed, and now and then all of it. */
export class Survey {
  readonly watcher: FolderWatcher;
  skipped: Skipped[] = [];
  readonly #root: string;
  readonly #documents: Store['documents'];
  #misspelt = new Set<string>();
  #wholeAt = -Infinity;

  constructor(root: string, { documents }: Store, onChange: () => void) {
    this.#root = root;
    this.#documents = documents;
    this.watcher = new FolderWatcher(root, onChange);
  }

  get rescanInMs(): number {
    return Math.max(0, this.#wholeAt + RESCAN_MS - performance.now());
  }

  /** Unless the walk is then reconciled with the table, the whole vault must be doubted. */
  async walk(isWatching: () => boolean): Promise<Walk> {
    const changes = await this.watcher.takeChanges();
    const isWhole = !isWatching() || this.rescanInMs === 0;
    const known = { folders: this.#documents.folders(), misspelt: this.#misspelt };
    const visit = (places: string[]): Promise<Walk> =>
      walkVault(
        this.#root,
        startsFor(this.#root, places, known),
        (diskPath) => isWatching() && this.watcher.add(diskPath),
      );
    let walk = await visit(isWhole ? [WHOLE_VAULT] : changes);
    const dependents = walk.places.has(WHOLE_VAULT) ? [] : this.#dependentsOf(walk);
    if (dependents.length > 0) walk = await visit(changes.concat(dependents));
    if (walk.places.has(WHOLE_VAULT)) [this.#wholeAt, this.#misspelt] = [performance.now(), new Set()];
    this.watcher.prune(walk, known.folders);
    for (const folder of walk.misspelt) this.#misspelt.add(folder);
    if (walk.places.size > 0)
      this.skipped = this.skipped.filter(({ path }) => !isWalked(walk, path)).concat(walk.skipped);
    return walk;
  }

  /** A file's other hard links change with it, and so does a page with its style sheet, and neither gets an event. */
  #dependentsOf(walk: Walk): string[] {
    if (walk.places.size === 0) return [];
    const documents = this.#documents;
    const links = [...walk.places]
      .flatMap((place) => documents.within(place))
      .map(({ inode }) => inode)
      .concat(Array.from(walk.files.values(), ({ inode }) => inode))
      .flatMap((inode) => documents.withInode(inode));
    const pages = documents
      .styled()
      .filter((page) => sheetsOf(page).some(({ path }) => isWalked(walk, path.normalize('NFC'))));
    return links
      .concat(pages)
      .flatMap(({ path, diskPath, state }) => (state === 'gone' || isWalked(walk, path) ? [] : diskPath));
  }
}
