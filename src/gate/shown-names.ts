import type { Asker } from '../policy/bond-engine.ts';
import { redact } from '../policy/redaction.ts';
import { plainNameOf, taggedName, withoutIds, withoutTag } from '../policy/shown-names.ts';
import { READS, type TextView } from '../protocol/terms.ts';
import type { Document, IndexedDocument } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import { inSlices } from '../system/slices.ts';
import { remembered } from '../text/words.ts';
import { decideNow, viewFor, viewForOthers } from './standing.ts';

const plainNamesIn = (view: TextView): ((path: string) => string) =>
  remembered((path) => plainNameOf(path, view));

/**
 * The names by which peers and agents know documents. One that was shortened or redacted gets the document's
 * random tag where another that the asker may see has the same, so no name depends on what is hidden.
 */
export class ShownNames {
  readonly #store: Store;
  readonly #plainNames = {
    redacted: plainNamesIn('redacted'),
    contacts: plainNamesIn('contacts'),
    open: plainNamesIn('open'),
  };
  #view: TextView | undefined;
  #version: number | undefined;
  /** The documents that may have changed since they were named. */
  readonly #unnamed = new Set<number>();
  readonly #byId = new Map<number, { path: string; name: string }>();
  readonly #byName = new Map<string, Set<number>>();

  constructor(store: Store) {
    this.#store = store;
  }

  of(asker: Asker, { id, path, tag }: Document): string {
    const view = viewFor(this.#store, asker);
    if (view === 'owner') return path;
    const known = view === this.#view ? this.#byId.get(id) : undefined;
    const name = known?.path === path ? known.name : this.#plainNames[view](path);
    if (name === path) return path;
    const isShared = this.#bearersOf(name, view).some((other) => other.id !== id && this.#sees(asker, other));
    return isShared ? taggedName(name, tag) : name;
  }

  /** The document that the asker means. Whether the asker may have it is for the caller to decide. */
  resolve(asker: Asker, name: string): Document | undefined {
    const { documents } = this.#store;
    const view = viewFor(this.#store, asker);
    const real = documents.at(name);
    if (view === 'owner') return real;
    const [plain, bare] = [withoutTag(name), withoutIds(name)];
    // A right guess at what redaction hides must fare like a wrong one. A file that is not read has no other name.
    const isAskable =
      real && (real.state === 'unsupported' || real.state === 'failed' || redact(bare, view) === bare);
    const isOwnName = isAskable && bare === name && real.state === 'indexed';
    if (isOwnName && this.#sees(asker, real)) return real;
    const seen = this.#bearersOf(plain, view)
      .filter((each) => this.#sees(asker, each))
      .map(({ id }) => documents.get(id)!);
    const meant = seen.filter(({ tag }) => name === plain || name === taggedName(plain, tag));
    return meant.length === 1 ? meant[0] : isAskable ? real : undefined;
  }

  /** Names new documents ahead of need, since redacting every path at once would keep others waiting. */
  prepare(): Promise<void> {
    this.#noteChanges(viewForOthers(this.#store));
    return inSlices(this.#unnamed, (id) => this.#name(id));
  }

  #sees(asker: Asker, document: IndexedDocument): boolean {
    return READS.some((read) => decideNow(this.#store, asker, read, document).verdict !== 'deny');
  }

  #bearersOf(name: string, view: TextView): IndexedDocument[] {
    this.#noteChanges(view);
    for (const id of this.#unnamed) this.#name(id);
    return Array.from(this.#byName.get(name) ?? [], (id) => this.#store.documents.get(id)!);
  }

  #noteChanges(view: TextView): void {
    const { documents } = this.#store;
    const changed = view === this.#view ? documents.journal().since(this.#version) : undefined;
    if (!changed) for (const known of [this.#byId, this.#byName]) known.clear();
    for (const id of changed ?? documents.indexed().map((document) => document.id)) this.#unnamed.add(id);
    [this.#view, this.#version] = [view, documents.journal().version];
  }

  #name(id: number): void {
    this.#unnamed.delete(id);
    const [old, document] = [this.#byId.get(id), this.#store.documents.get(id)];
    const path = document?.state === 'indexed' ? document.path : undefined;
    if (old?.path === path) return;
    if (old && this.#byName.get(old.name)!.delete(id) && this.#byName.get(old.name)!.size === 0)
      this.#byName.delete(old.name);
    if (path === undefined) return void this.#byId.delete(id);
    const name = plainNameOf(path, this.#view!);
    this.#byId.set(id, { path, name });
    this.#byName.set(name, (this.#byName.get(name) ?? new Set<number>()).add(id));
  }
}
