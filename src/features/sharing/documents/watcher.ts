import { type FSWatcher, statfsSync, watch } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { WHOLE_VAULT } from '../../../protocol/paths.ts';
import { isWalked, reasonToIgnore, type Walk } from './walk.ts';

/** ext2 to 4, XFS, Btrfs, F2FS, ZFS, tmpfs and overlayfs. A network's or FUSE's files can change with no event. */
const LOCAL_FILE_SYSTEMS = new Set([
  0xef53, 0x58465342, 0x9123683e, 0xf2f52010, 0x2fc12fc1, 0x01021994, 0x794c7630,
]);

/** Far fewer than the kernel queues, past which it drops events and Node does not say so. */
const MOST_EVENTS = 4000;

/** One watch for each folder that a walk visits, and the names that have changed since they were last walked. */
export class FolderWatcher {
  readonly #root: string;
  readonly #onChange: () => void;
  readonly #watches = new Map<string, FSWatcher>();
  /** The folders whose changes may go unreported, and which each walk therefore visits. */
  readonly #unreliable = new Set<string>();
  readonly #changed = new Set([WHOLE_VAULT]);
  #events = 0;

  constructor(root: string, onChange: () => void) {
    this.#root = root;
    this.#onChange = onChange;
  }

  /** The folder may be another than the last at this path, so the watch is a new one. */
  add(diskPath: string): void {
    const [path, folder] = [diskPath.normalize('NFC'), join(this.#root, diskPath)];
    const onEvent = (event: string, name: string | null): void => {
      if (++this.#events === MOST_EVENTS) this.#report(WHOLE_VAULT);
      // An editor writes to its swap file at every keystroke.
      if (event !== 'rename' && name && reasonToIgnore(name) && name !== basename(folder)) return;
      // What befalls the folder itself comes under its own name.
      this.#report(!name || name === basename(folder) ? diskPath : join(diskPath, name));
    };
    const old = this.#watches.get(path);
    this.#unreliable.add(diskPath);
    try {
      this.#watches.set(
        path,
        watch(folder, onEvent).on('error', () => onEvent('rename', null)),
      );
      if (LOCAL_FILE_SYSTEMS.has(statfsSync(folder).type)) this.#unreliable.delete(diskPath);
    } catch {
      // Out of watches, unreadable, or gone already.
    }
    old?.close();
  }

  /** The next walk is to look at this file or folder, whether or not an event says so. */
  doubt(diskPath: string): void {
    if (!this.#changed.has(WHOLE_VAULT)) this.#changed.add(diskPath);
  }

  /** Every place that may have changed between the last call and this one. */
  async takeChanges(): Promise<string[]> {
    // The kernel queues an event before the change returns. Between these two, the event loop reads that queue.
    await setImmediate();
    await setImmediate();
    const places = [...this.#changed, ...this.#unreliable];
    this.#changed.clear();
    this.#unreliable.clear();
    this.#events = 0;
    return places;
  }

  /** Stops watching the folders that the walk missed. */
  prune(walk: Walk, known: ReadonlyMap<string, string>): void {
    if (![...walk.places].some((place) => place === WHOLE_VAULT || known.has(place))) return;
    for (const [path, watcher] of this.#watches)
      if (!walk.folders.has(path) && isWalked(walk, path) && this.#watches.delete(path)) watcher.close();
  }

  close(): void {
    for (const watcher of this.#watches.values()) watcher.close();
    this.#watches.clear();
    this.doubt(WHOLE_VAULT);
  }

  #report(diskPath: string): void {
    this.doubt(diskPath);
    this.#onChange();
  }
}
