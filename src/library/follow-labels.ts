import { isStricter, sensitivityOf, type Labels } from '../policy/labels.ts';
import { parentOf, selfAndAncestors } from '../protocol/paths.ts';
import type { Sensitivity } from '../protocol/terms.ts';
import type { Store } from '../store/store.ts';

/** Keeps labels and restricting rules with a file or folder that moved, during one pass over the vault. */
export class LabelFollower {
  readonly #store: Store;
  readonly #before: Labels;
  readonly #exists: (path: string) => boolean;

  constructor(store: Store, exists: (path: string) => boolean) {
    this.#store = store;
    this.#before = store.labels.current();
    this.#exists = exists;
  }

  /** `from` is certainly `to` now, in the same folder, so its label goes with it as it is. */
  renamed(from: string, to: string): void {
    const own = this.#before.owner.get(from);
    if (own && !this.#before.owner.has(to)) this.#label(from, to, own, 'owner');
    this.restrict(from, to);
    this.dropLoosening(from);
  }

  /** `to` may be what `from` was, or is in another folder now, so the stricter of the two applies. */
  restrict(from: string, to: string): void {
    // A folder that is still there keeps its label to itself: moving a note out of it is how one shares.
    const places = selfAndAncestors(from).filter((place) => place === from || !this.#exists(place));
    const label = places.map((place) => this.#before.owner.get(place)).find(Boolean);
    if (label) this.#tighten(from, to, label, 'owner');
    for (const place of places) {
      const floor = this.#before.floors.get(place);
      if (floor) this.#tighten(from, to, floor, 'agent');
      this.#copyRestrictingRules(place, to);
    }
  }

  /** A label that opened up one file or folder must not open up the next one to take its name. */
  dropLoosening(path: string): void {
    const now = this.#store.labels.current();
    const own = now.owner.get(path);
    if (!own || own !== this.#before.owner.get(path)) return;
    // The folder above may have lost its own label earlier in this pass.
    if (![this.#before, now].some((labels) => isStricter(sensitivityOf(labels, parentOf(path)), own))) return;
    this.#store.labels.remove(path, 'owner');
    this.#store.audit.append({
      kind: 'act',
      actor: 'node',
      intent: 'label.drop',
      decision: 'allow',
      resources: [path],
      sensitivity: own,
    });
  }

  /** The folder `from` now has the name `to`, whose label was given to another folder and must not open it up. */
  tookName(from: string, to: string): void {
    if (isStricter(sensitivityOf(this.#before, from), sensitivityOf(this.#before, to)))
      this.dropLoosening(to);
  }

  /** Whether the path has a label or a rule of its own. */
  isMarked(path: string): boolean {
    const { owner, floors } = this.#before;
    return (
      owner.has(path) || floors.has(path) || this.#store.rules.current().some((rule) => rule.pattern === path)
    );
  }

  #tighten(from: string, to: string, label: Sensitivity, author: 'owner' | 'agent'): void {
    if (isStricter(label, sensitivityOf(this.#store.labels.current(), to)))
      this.#label(from, to, label, author);
  }

  #copyRestrictingRules(from: string, to: string): void {
    const { rules } = this.#store;
    const covering = selfAndAncestors(to);
    for (const rule of rules.current().filter((each) => each.pattern === from && each.effect !== 'allow')) {
      const { effect, kind, subject, expires } = rule;
      const isCovered = rules
        .current()
        .some(
          (each) =>
            each.effect === effect &&
            each.kind === kind &&
            each.subject === subject &&
            covering.includes(each.pattern),
        );
      if (!isCovered) rules.add({ effect, kind, subject, expires, pattern: to, overrides: [] }, 'node');
    }
  }

  #label(from: string, to: string, sensitivity: Sensitivity, author: 'owner' | 'agent'): void {
    this.#store.labels.set(to, sensitivity, author);
    this.#store.audit.append({
      kind: 'act',
      actor: 'node',
      intent: 'label.follow',
      decision: 'allow',
      resources: [from, to],
      sensitivity,
    });
  }
}
