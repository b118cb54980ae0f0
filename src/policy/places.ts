import { outermost, parentOf, selfAndAncestors, WHOLE_VAULT } from '../protocol/paths.ts';
import type { Rule } from '../protocol/rules.ts';
import type { Sensitivity } from '../protocol/terms.ts';
import type { Labels } from './labels.ts';

/** Labels and rules at one moment. Neither is ever changed in place. */
export interface Policy {
  labels: Labels;
  rules: readonly Rule[];
}

const byPattern = new WeakMap<readonly Rule[], Map<string, Rule[]>>();

function patternsOf(rules: readonly Rule[]): Map<string, Rule[]> {
  if (!byPattern.has(rules))
    byPattern.set(
      rules,
      Map.groupBy(rules, ({ pattern }) => pattern),
    );
  return byPattern.get(rules)!;
}

/** The rules on the path or on a folder above it, nearest first. */
export function rulesOver(rules: readonly Rule[], path: string): Rule[] {
  if (rules.length === 0) return [];
  const patterns = patternsOf(rules);
  return selfAndAncestors(path).flatMap((place) => patterns.get(place) ?? []);
}

/** Whether the path has a label or a rule of its own. */
export const isMarked = ({ labels, rules }: Policy, path: string): boolean =>
  labels.owner.has(path) ||
  labels.floors.has(path) ||
  labels.followed.has(path) ||
  patternsOf(rules).has(path);

interface Place {
  path: string;
  declared: Sensitivity | null;
}

/** A file with no label or rule of its own fares as its folder does, so one judgement serves all that are alike. */
export function oncePerPlace<Result>(
  policy: Policy,
  judge: (place: Place) => Result,
): (file: Place) => Result {
  const results = new Map<string, Result>();
  const { owner, floors, followed } = policy.labels;
  const marked = [owner, floors, followed, patternsOf(policy.rules)].filter(({ size }) => size > 0);
  // Files mostly come folder by folder.
  let folder = WHOLE_VAULT;
  return (file) => {
    const { declared } = file;
    let { path } = file;
    if (!marked.some((places) => places.has(path))) {
      if (path.lastIndexOf('/') !== folder.length || !path.startsWith(folder)) folder = parentOf(path);
      path = folder;
    }
    const key = declared ? `${path}\0${declared}` : path;
    return results.get(key) ?? results.set(key, judge({ path, declared })).get(key)!;
  };
}

/** Outside these places, the two decide everything alike. */
export function changedPlaces(one: Policy, other: Policy): string[] {
  const places: string[] = [];
  if (one.labels !== other.labels)
    for (const kind of ['owner', 'floors', 'followed', 'open'] as const) {
      const [before, after] = [one.labels[kind], other.labels[kind]];
      for (const [path, value] of before) if (after.get(path) !== value) places.push(path);
      for (const path of after.keys()) if (!before.has(path)) places.push(path);
    }
  // Rules keep their order, so most of the two lists is a common start.
  const start = one.rules.findIndex((rule, at) => rule !== other.rules[at]);
  const [before, after] = [one, other].map(
    ({ rules }) => new Set(rules.slice(start < 0 ? one.rules.length : start)),
  );
  for (const { pattern } of before!.symmetricDifference(after!)) places.push(pattern);
  return outermost(places);
}
