import type { Asker } from '../policy/bond-engine.ts';
import { redact } from '../policy/redaction.ts';
import { plainNameOf, taggedName, withoutIds, withoutTag } from '../policy/shown-names.ts';
import { READS, type TextView } from '../protocol/terms.ts';
import type { Document, IndexedDocument } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import { remembered } from '../text/words.ts';
import { decideNow, viewFor } from './standing.ts';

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
  #from: readonly IndexedDocument[] = [];
  #view: TextView | undefined;
  #byPath = new Map<string, string>();
  #byName = new Map<string, IndexedDocument[]>();

  constructor(store: Store) {
    this.#store = store;
  }

  of(asker: Asker, { id, path, tag }: Document): string {
    const view = viewFor(this.#store, asker);
    const name = view === 'owner' ? path : this.#plainNames[view](path);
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

  #sees(asker: Asker, document: IndexedDocument): boolean {
    return READS.some((read) => decideNow(this.#store, asker, read, document).verdict !== 'deny');
  }

  #bearersOf(name: string, view: TextView): IndexedDocument[] {
    const indexed = this.#store.documents.indexed();
    if (indexed !== this.#from || view !== this.#view) {
      const known = view === this.#view ? this.#byPath : undefined;
      this.#byPath = new Map(indexed.map(({ path }) => [path, known?.get(path) ?? plainNameOf(path, view)]));
      this.#byName = Map.groupBy(indexed, ({ path }) => this.#byPath.get(path)!);
      [this.#from, this.#view] = [indexed, view];
    }
    return this.#byName.get(name) ?? [];
  }
}
