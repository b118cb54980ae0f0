import { watch, type FSWatcher } from 'node:fs';
import { join } from 'node:path';
import { reasonToIgnore } from './walk.ts';

/** One watch for each folder that a walk visits. A folder that cannot be watched is left to the periodic rescan. */
export class FolderWatcher {
  readonly #root: string;
  readonly #onChange: () => void;
  /** By inode, so that a folder which is deleted and made again gets a new watch. */
  readonly #watches = new Map<string, FSWatcher>();

  constructor(root: string, onChange: () => void) {
    this.#root = root;
    this.#onChange = onChange;
  }

  add(diskPath: string, inode: string): void {
    if (this.#watches.has(inode)) return;
    const onEvent = (event: string, name: string | null): void => {
      // An editor writes to its swap file at every keystroke.
      if (event === 'rename' || !name || !reasonToIgnore(name)) this.#onChange();
    };
    try {
      this.#watches.set(inode, watch(join(this.#root, diskPath), onEvent).on('error', this.#onChange));
    } catch {
      // Out of watches, or gone already.
    }
  }

  keepOnly(inodes: ReadonlySet<string>): void {
    for (const [inode, watcher] of this.#watches) {
      if (inodes.has(inode)) continue;
      watcher.close();
      this.#watches.delete(inode);
    }
  }
}
