import { type Marks, NO_MARKS } from '../../../protocol/marks.ts';
import { WHOLE_VAULT } from '../../../protocol/paths.ts';
import type { Journal } from '../../../store/mirror.ts';
import type { Sketch, SketchMarks } from '../../../store/sketches.ts';
import type { Store } from '../../../store/store.ts';
import { gain, type Restriction, type Restrictions } from './restrictions.ts';

/** How a comparison sees a sketch. */
interface Standing {
  restriction: Restriction;
  isFollowed: boolean;
  /** Whether what the owner released counts. */
  mayRelease: boolean;
}

/** A sketch, with all that comparing it needs. Its marks are read when they are first asked for. */
export class Text {
  readonly sketch: Sketch;
  readonly restriction: Restriction;
  readonly isFollowed: boolean;
  released: Marks;
  readonly #sketches: Store['sketches'];
  #loaded: SketchMarks | undefined;

  constructor(
    sketches: Store['sketches'],
    sketch: Sketch,
    { restriction, isFollowed, mayRelease }: Standing,
  ) {
    this.#sketches = sketches;
    this.sketch = sketch;
    this.restriction = restriction;
    this.isFollowed = isFollowed;
    this.released = mayRelease && sketch.hasReleased ? this.#load().released : NO_MARKS;
  }

  get marks(): Marks {
    return this.#load().marks ?? NO_MARKS;
  }

  get earlier(): Marks {
    return this.#load().earlier;
  }

  #load(): SketchMarks {
    return (this.#loaded ??= this.#sketches.marksOf(this.sketch.id));
  }
}

/** The sketches as one comparison sees them. Only those that it comes across are judged. */
export class Texts {
  readonly sketches: Store['sketches'];
  readonly #kinds: Restriction[];
  readonly #standingOf: (sketch: Sketch) => Standing;
  readonly #seen = new Map<number, Text>();
  readonly #kindById: number[] = [];
  readonly #keys: string[] = [];
  readonly #exposed = new Map<string, boolean>();

  /** `kinds` has every way in which one of them is restricted. */
  constructor(store: Store, kinds: Restriction[], standingOf: (sketch: Sketch) => Standing) {
    this.sketches = store.sketches;
    this.#kinds = kinds;
    this.#standingOf = standingOf;
  }

  readonly of = ({ id }: Pick<Sketch, 'id'>): Text => {
    if (!this.#seen.has(id)) {
      const sketch = this.sketches.get(id)!;
      this.#seen.set(id, new Text(this.sketches, sketch, this.#standingOf(sketch)));
    }
    return this.#seen.get(id)!;
  };

  /** The same for texts of which a few can stand for all. A line that every note has asks this of them all. */
  readonly kindOf = (id: number): number => (this.#kindById[id] ??= this.#kindOf(this.sketches.get(id)!));

  #kindOf(sketch: Sketch): number {
    const { restriction, isFollowed } = this.#standingOf(sketch);
    if (!this.#keys.includes(restriction.key)) this.#keys.push(restriction.key);
    return this.#keys.indexOf(restriction.key) * 4 + Number(isFollowed) * 2 + Number(sketch.until === null);
  }

  /** Whether any text is stricter than this. */
  isExposed(restriction: Restriction): boolean {
    if (!this.#exposed.has(restriction.key))
      this.#exposed.set(
        restriction.key,
        this.#kinds.some((kind) => gain(kind, restriction)),
      );
    return this.#exposed.get(restriction.key)!;
  }

  hasLooserThan(restrictions: Restriction[]): boolean {
    return restrictions.some((restriction) => this.#kinds.some((kind) => gain(restriction, kind)));
  }

  get isMixed(): boolean {
    return this.#kinds.some((kind) => this.isExposed(kind));
  }
}

/** The moment at which every sketch had been compared as it was then restricted. */
const settled = new WeakMap<Journal, { view: Restrictions; version: number }>();

export function settleUnder({ sketches }: Store, view: Restrictions): void {
  settled.set(sketches.journal(), { view, version: sketches.journal().version });
}

/** The sketches that are new, or restricted otherwise than when they were last compared, in order of id. */
export function uncompared({ sketches }: Store, view: Restrictions): Sketch[] {
  const last = settled.get(sketches.journal());
  const written = sketches
    .journal()
    .since(last?.version)
    ?.map((id) => sketches.get(id))
    .filter((sketch) => sketch !== undefined);
  const isUncompared = (sketch: Sketch): boolean => sketch.compared !== view.of(sketch).key;
  const places = written ? view.changedSince(last!.view) : [WHOLE_VAULT];
  const found = new Set(places.includes(WHOLE_VAULT) ? [] : written!.filter(isUncompared));
  for (const place of places)
    for (const sketch of sketches.within(place)) if (isUncompared(sketch)) found.add(sketch);
  return [...found].toSorted((one, other) => one.id - other.id);
}

/** Each way in which one of these is restricted. */
export function kindsOf(sketches: Sketch[], view: Restrictions): Restriction[] {
  const restrictions = new Set(sketches.map((sketch) => view.of(sketch)));
  return [...new Map([...restrictions].map((restriction) => [restriction.key, restriction])).values()];
}

/** The texts under the labels and rules. `changed` are the uncompared ones. */
export function textsUnder(
  store: Store,
  view: Restrictions,
  changed: Sketch[],
  kinds = kindsOf(changed, view),
): Texts {
  const ids = new Set(changed.map(({ id }) => id));
  const samples = [...store.sketches.byCompared().values()].flatMap((alike) => {
    const id = alike.values().find((each) => !ids.has(each));
    return id === undefined ? [] : store.sketches.get(id)!;
  });
  return new Texts(store, [...kinds, ...kindsOf(samples, view)], (sketch) => ({
    restriction: view.of(sketch),
    isFollowed: view.isFollowed(sketch.path),
    mayRelease: true,
  }));
}
