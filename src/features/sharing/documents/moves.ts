import { isStricter, sensitivityOf, type Labels } from '../../../policy/labels.ts';
import { parentOf } from '../../../protocol/paths.ts';
import type { Store } from '../../../store/store.ts';
import { carry } from './carry.ts';
import { gain, Restrictions } from './restrictions.ts';

/** A label that opened up one file or folder must not open up the next one to take its name. */
export function dropLoosening(store: Store, before: Labels, path: string): void {
  const own = before.owner.get(path);
  if (!own) return;
  const now = store.labels.current();
  if (own !== now.owner.get(path)) return;
  // The folder above may have lost its own label earlier in this pass.
  if ([before, now].some((labels) => isStricter(sensitivityOf(labels, parentOf(path)), own)))
    store.labels.remove(path, 'owner');
  else if (now.open.has(path)) store.labels.set(path, own, 'owner');
  else return;
  store.audit.note('label.drop', { resources: [path], sensitivity: own });
}

/** The moves that the file system vouches for in one pass. They count whatever became of the content. */
export class Moves {
  readonly before: Restrictions;
  readonly #store: Store;
  #moves: { origin: string; path: string }[] = [];

  constructor(store: Store) {
    this.#store = store;
    this.before = new Restrictions(store);
  }

  add(from: string, to: string): void {
    this.#moves.push({ origin: from, path: to });
  }

  /** `from` is `to` now, in the same folder, so the owner's label goes with it as it is. */
  renamed(from: string, to: string): void {
    const { owner, open } = this.before.labels;
    const sensitivity = owner.get(from);
    if (!sensitivity || owner.has(to)) return;
    this.#store.labels.set(to, sensitivity, 'owner', open.get(from));
    this.#store.audit.note('label.follow', { resources: [from, to], sensitivity });
  }

  dropLoosening(path: string): void {
    dropLoosening(this.#store, this.before.labels, path);
  }

  /** Makes each new place as strict as the old. A folder goes before what is in it, which it then covers. */
  carryRestrictions(): void {
    const byDepth = Map.groupBy(this.#moves.splice(0), ({ path }) => path.split('/').length);
    for (const [, moves] of [...byDepth].toSorted(([one], [other]) => one - other)) {
      const view = new Restrictions(this.#store);
      for (const { origin, path } of moves) {
        const [source, target] = [this.before.at(origin), view.at(path)];
        // A label of its own must outlast the one on the folder that it came to.
        const isOwn =
          this.before.isMarked(origin) && !view.labels.owner.has(path) && source.level === target.level;
        const gained = gain(source, isOwn ? { ...target, level: undefined, key: '' } : target);
        if (gained) carry(this.#store, view, { path, origin, evidence: 'move' }, gained);
      }
    }
  }
}
