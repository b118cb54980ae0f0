import { isInForce } from '../../../policy/bond-engine.ts';
import { isStricter, labelledAs, type Labels } from '../../../policy/labels.ts';
import { changedPlaces, isMarked, oncePerPlace, type Policy, rulesOver } from '../../../policy/places.ts';
import { selfAndAncestors } from '../../../protocol/paths.ts';
import type { Rule } from '../../../protocol/rules.ts';
import type { Sensitivity } from '../../../protocol/terms.ts';
import { ASSERTION_PREFIX } from '../../../store/rules.ts';
import type { Followed, Sketch } from '../../../store/sketches.ts';
import type { Store } from '../../../store/store.ts';

/** What keeps a file or folder from someone. */
export interface Restriction {
  /** None where it is private only for want of a label: moving a note from there is how one shares it. */
  level: Sensitivity | undefined;
  /** Deny and ask rules, and assertions. */
  rules: Rule[];
  /** The same for restrictions that are the same. */
  key: string;
}

export const isAssertion = ({ id }: Pick<Rule, 'id'>): boolean => id.startsWith(ASSERTION_PREFIX);

export const sayingOf = (rule: Rule): string =>
  [isAssertion(rule) ? 'assert' : rule.effect, rule.kind, rule.subject, rule.expires].join();

function restriction(level: Sensitivity | undefined, rules: Rule[]): Restriction {
  return { level, rules, key: [level, ...new Set(rules.map(sayingOf).toSorted())].join(' ') };
}

/** What `source` has and `target` lacks, if anything. */
export function gain(source: Restriction, target: Restriction): Restriction | undefined {
  if (source.key === target.key) return undefined;
  // A shared note's draft, in a place with no label, is not worth a mention.
  const level =
    source.level && isStricter(source.level, target.level ?? 'friends') ? source.level : undefined;
  const rules = source.rules.filter((rule) => !target.rules.some((own) => sayingOf(own) === sayingOf(rule)));
  return level || rules.length > 0 ? restriction(level, rules) : undefined;
}

/** The labels and rules as they stood at one moment. */
export class Restrictions {
  readonly labels: Labels;
  readonly followed: Map<string, Followed[]>;
  readonly #policy: Policy;
  readonly #at: (file: Pick<Sketch, 'path' | 'declared'>) => Restriction;

  constructor(store: Store) {
    const [labels, now] = [store.labels.current(), Date.now()];
    const rules = store.rules
      .current()
      .filter((rule) => rule.effect !== 'allow' && rule.kind.endsWith('read') && isInForce(rule, now));
    this.labels = labels;
    this.followed = store.followed.byPath();
    this.#policy = { labels, rules };
    this.#at = oncePerPlace(this.#policy, ({ path, declared }) =>
      restriction(labelledAs(labels, path, declared), rulesOver(rules, path)),
    );
  }

  /** The places where a label or rule has changed or run out between the two. */
  changedSince(other: Restrictions): string[] {
    return changedPlaces(other.#policy, this.#policy);
  }

  at(path: string, declared: Sensitivity | null = null): Restriction {
    return this.#at({ path, declared });
  }

  /** A text that has gone keeps what restricted it then, and gains nothing from what came to its path later. */
  of({ path, declared, kept }: Sketch): Restriction {
    if (!kept) return this.at(path, declared);
    const { level, rules } = JSON.parse(kept) as { level?: Sensitivity; rules: string[] };
    return restriction(
      level,
      this.at(path).rules.filter(({ id }) => rules.includes(id)),
    );
  }

  /** Whether the path has a label or a rule of its own. */
  isMarked(path: string): boolean {
    return isMarked(this.#policy, path);
  }

  /** Whether the node laid anything on the path, or on a folder above it. */
  isFollowed(path: string): boolean {
    return this.followed.size > 0 && selfAndAncestors(path).some((place) => this.followed.has(place));
  }

  /** Whether `path` is restricted on account of `origin`, directly or as the copy of a copy. */
  comesFrom(path: string, origin: string): boolean {
    const origins = new Set([path]);
    for (const each of origins)
      for (const place of selfAndAncestors(each))
        for (const record of this.followed.get(place) ?? [])
          if (origins.size < MOST_ORIGINS) origins.add(record.origin + each.slice(place.length));
    return origins.has(origin);
  }
}

const MOST_ORIGINS = 50;

export const keptOf = ({ level, rules }: Restriction): string =>
  JSON.stringify({ level, rules: rules.map(({ id }) => id) });
