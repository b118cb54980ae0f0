import { isStricter, sensitivityOf, type Labels } from '../../../policy/labels.ts';
import type { IndexedFile } from '../../../protocol/jobs.ts';
import { decodeMarks, holds, marksFrom, NO_MARKS } from '../../../protocol/marks.ts';
import { parentOf } from '../../../protocol/paths.ts';
import type { Document } from '../../../store/documents.ts';
import type { Store } from '../../../store/store.ts';
import { isMostlyIn } from './find-copies.ts';
import { keptOf, type Restrictions } from './restrictions.ts';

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

/** The text at the path has left it. What it looked like is kept if anything restricted it, or a copy could be opened. */
export function rememberGone(store: Store, view: Restrictions, path: string, now: number): void {
  const sketch = store.sketches.at(path);
  if (!sketch || sketch.until !== null) return;
  const restriction = view.of(sketch);
  if (restriction.key === '' && view.labels.open.size === 0) store.sketches.remove(sketch.id);
  else store.sketches.update(sketch.id, { until: now, kept: keptOf(restriction), compared: null });
}

/** Keeps the sketch of a file that was just read, as an edit of the text at its path or as a new text. */
export function rememberRead(
  store: Store,
  view: Restrictions,
  { path, since }: Document,
  file: IndexedFile,
): 'edit' | 'first' | 'rewrite' | 'successor' {
  const { hash = null } = file;
  const marks = decodeMarks(file.sketch ?? '');
  const declared = file.state === 'indexed' ? (file.declared ?? null) : null;
  const read = { hash, marks, declared, until: null, kept: null, compared: null };
  const last = store.sketches.at(path);
  const old = last && { ...last, ...store.sketches.marksOf(last.id) };
  const oldMarks = old?.marks ?? NO_MARKS;
  if (old && (old.hash === hash || isMostlyIn(oldMarks, marks) || (!old.marks && old.until === null))) {
    const { level, rules } = view.of(old);
    const isGuarded = isStricter(level ?? 'public', 'friends') || rules.length > 0;
    const lost = isGuarded
      ? marksFrom(old.earlier, oldMarks).filter((mark) => !holds(marks, mark))
      : NO_MARKS;
    store.sketches.update(old.id, { ...read, earlier: lost });
    return 'edit';
  }
  const wasAway = old !== undefined && old.until !== null;
  if (wasAway) dropLoosening(store, view.labels, path);
  else if (old) rememberGone(store, view, path, Date.now());
  const released = old && !wasAway && marks.length > 0 ? old.released : NO_MARKS;
  store.sketches.update(store.sketches.add(path, since), { ...read, released });
  return !old ? 'first' : wasAway ? 'successor' : 'rewrite';
}
