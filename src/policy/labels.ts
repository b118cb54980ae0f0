import { selfAndAncestors } from '../protocol/paths.ts';
import { SENSITIVITIES, type Sensitivity } from '../protocol/terms.ts';

export interface Labels {
  /** The owner's labels, by path. The nearest one counts. */
  owner: ReadonlyMap<string, Sensitivity>;
  /** Agents' labels, by path. Each is only a minimum for everything beneath it. */
  floors: ReadonlyMap<string, Sensitivity>;
}

export function isStricter(one: Sensitivity, other: Sensitivity): boolean {
  return SENSITIVITIES.indexOf(one) > SENSITIVITIES.indexOf(other);
}

export function strictest(first: Sensitivity, ...others: (Sensitivity | null | undefined)[]): Sensitivity {
  return others.reduce<Sensitivity>((worst, each) => (each && isStricter(each, worst) ? each : worst), first);
}

/** A document is private until labelled. What it says of itself, like a floor, can only make it stricter. */
export function sensitivityOf(labels: Labels, path: string, declared?: Sensitivity | null): Sensitivity {
  const places = selfAndAncestors(path);
  const nearest = places.map((place) => labels.owner.get(place)).find(Boolean) ?? 'private';
  return strictest(nearest, declared, ...places.map((place) => labels.floors.get(place)));
}
