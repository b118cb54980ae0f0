import { isWithin, selfAndAncestors } from '../protocol/paths.ts';
import { SENSITIVITIES, type Sensitivity } from '../protocol/terms.ts';

export interface Labels {
  /** The owner's labels, by path. The nearest one counts. */
  owner: ReadonlyMap<string, Sensitivity>;
  /** Agents' labels, by path. Each is only a minimum for everything beneath it. */
  floors: ReadonlyMap<string, Sensitivity>;
  /** What the node laid on moved and copied content. A minimum too, which an owner's label beneath it ends. */
  followed: ReadonlyMap<string, Sensitivity>;
  /** Those of the owner's labels that are open, each with the inode of the folder that it was given to. */
  open: ReadonlyMap<string, string>;
}

export function isStricter(one: Sensitivity, other: Sensitivity): boolean {
  return SENSITIVITIES.indexOf(one) > SENSITIVITIES.indexOf(other);
}

export function strictest(first: Sensitivity, ...others: (Sensitivity | null | undefined)[]): Sensitivity {
  return others.reduce<Sensitivity>((worst, each) => (each && isStricter(each, worst) ? each : worst), first);
}

/** The nearest of the owner's labels, and the minimums that apply. */
function labelsOn(labels: Labels, path: string): { nearest?: Sensitivity; least: Sensitivity } {
  let nearest: Sensitivity | undefined;
  let least: Sensitivity = 'public';
  for (const place of selfAndAncestors(path)) {
    least = strictest(least, labels.floors.get(place), nearest ? undefined : labels.followed.get(place));
    nearest ??= labels.owner.get(place);
  }
  return nearest ? { nearest, least } : { least };
}

/** A document is private until labelled. What it says of itself, like a floor, can only make it stricter. */
export function sensitivityOf(labels: Labels, path: string, declared?: Sensitivity | null): Sensitivity {
  const { nearest = 'private', least } = labelsOn(labels, path);
  return strictest(nearest, least, declared);
}

/** The sensitivity that someone gave it: none, where it is private only for want of a label. */
export function labelledAs(
  labels: Labels,
  path: string,
  declared?: Sensitivity | null,
): Sensitivity | undefined {
  const { nearest, least } = labelsOn(labels, path);
  const level = strictest(least, nearest, declared);
  return nearest || level !== 'public' ? level : undefined;
}

/** Where the nearest of the owner's labels is, if that one is open. */
export function openLabelOver(labels: Labels, path: string): string | undefined {
  const nearest = selfAndAncestors(path).find((place) => labels.owner.has(place));
  return nearest !== undefined && labels.open.has(nearest) ? nearest : undefined;
}

/** Whether its readers get its contacts and codes. Any other label on it, down from the open one, closes it. */
export function isOpen(
  labels: Labels,
  { path, declared, isOpened }: { path: string; declared: Sensitivity | null; isOpened: 0 | 1 | null },
): boolean {
  const place = isOpened ? openLabelOver(labels, path) : undefined;
  return (
    place !== undefined &&
    sensitivityOf(labels, path, declared) === labels.owner.get(place) &&
    !selfAndAncestors(path).some(
      (at) => isWithin(place, at) && (labels.floors.has(at) || labels.followed.has(at)),
    )
  );
}
