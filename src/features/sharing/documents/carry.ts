import { isOpen, isStricter, openLabelOver, sensitivityOf } from '../../../policy/labels.ts';
import { selfAndAncestors } from '../../../protocol/paths.ts';
import { ASSERTION_PREFIX } from '../../../store/rules.ts';
import type { Followed } from '../../../store/sketches.ts';
import type { Store } from '../../../store/store.ts';
import { closeWithin } from './opening.ts';
import { isAssertion, type Restriction, type Restrictions, sayingOf } from './restrictions.ts';

export type Cause = Pick<Followed, 'path' | 'origin' | 'evidence'>;

/** Lays a restriction on a path, and notes why. `view` learns of it. Returns whether anything was new. */
export function carry(
  store: Store,
  view: Restrictions,
  cause: Cause,
  { level, rules }: Restriction,
): boolean {
  const { path, origin } = cause;
  const records = view.followed.get(path) ?? [];
  const before = records.length;
  const note = (what: string, rule: string | null): void => {
    records.push({ ...cause, what, rule });
    store.followed.add(records.at(-1)!);
  };
  const laid = level && store.labels.followedAt(path);
  if (level && (!laid || isStricter(level, laid))) {
    store.labels.set(path, level, 'node');
    note('label', null);
  }
  for (const rule of rules) {
    if (records.some(({ what }) => what === sayingOf(rule))) continue;
    const { effect, kind, subject, expires } = rule;
    const id = isAssertion(rule)
      ? ASSERTION_PREFIX + store.rules.assert(subject!, path).id
      : store.rules.add({ effect, kind, subject, expires, pattern: path, overrides: [] }, 'node').id;
    note(sayingOf(rule), id);
  }
  if (records.length === before) return false;
  view.followed.set(path, records);
  closeWithin(store, path);
  store.audit.note('label.follow', { resources: [origin, path], ...(level && { sensitivity: level }) });
  return true;
}

/** Takes back what `carry` laid. */
export function withdraw(store: Store, records: Followed[]): void {
  const standing = new Set(store.rules.current().map(({ id }) => id));
  for (const record of records) {
    const { path, rule: id } = record;
    store.followed.remove(record);
    if (!id) store.labels.remove(path, 'node');
    else if (standing.has(id) && isAssertion({ id })) store.rules.retract(id.slice(ASSERTION_PREFIX.length));
    else if (standing.has(id)) store.rules.remove(id);
  }
}

const CAUSES: Record<Followed['evidence'], (origin: string) => string> = {
  move: (origin) => `it was moved from ${origin}`,
  text: (origin) => `its content is mostly that of ${origin}`,
  files: (origin) => `it holds the files of ${origin}`,
  timing: (origin) => `it appeared when ${origin} went, which had not been read yet`,
};

/** What the node laid, and why. For the owner alone, since it names a stricter path. */
export function explainer(store: Store): (record: Followed) => string | undefined {
  const { followed } = store.labels.current();
  const standing = new Set(store.rules.current().map(({ id }) => id));
  return ({ path, origin, evidence, rule: id }) => {
    const because = `because ${CAUSES[evidence](origin)}`;
    if (!id) return `${path} is kept ${followed.get(path)}, ${because}. Label it to change that.`;
    const name = isAssertion({ id }) ? `assertion ${id.slice(ASSERTION_PREFIX.length)}` : `rule ${id}`;
    return standing.has(id) ? `${path} has the ${name}, ${because}.` : undefined;
  };
}

const KEPT_CLOSED =
  'It is not open, because it came from a place that is not, or has a stricter mark. Label it with --open to change that.';

/** A path's own `reason`, and what the node laid on it or on a folder above it. */
export function reasonsIn(store: Store): (path: string, reason: string | null) => string | null {
  const [records, explain, labels] = [store.followed.byPath(), explainer(store), store.labels.current()];
  return (path, reason) => {
    const applying = selfAndAncestors(path)
      .flatMap((place) => records.get(place) ?? [])
      .filter((record) => record.rule || labels.followed.get(record.path) === sensitivityOf(labels, path));
    const document = openLabelOver(labels, path) === undefined ? undefined : store.documents.at(path);
    const isKeptClosed = document?.state === 'indexed' && !isOpen(labels, document);
    return [reason, ...applying.map(explain), isKeptClosed && KEPT_CLOSED].filter(Boolean).join(' ') || null;
  };
}
