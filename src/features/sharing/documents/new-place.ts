import type { Store } from '../../../store/store.ts';
import { sizeInStamp } from '../../../system/file-stamp.ts';
import { rememberGone } from './remember.ts';
import { Restrictions } from './restrictions.ts';
import type { Walk } from './walk.ts';

/**
 * The vault is to be another folder. If that holds the same notes, every label holds. If not, the labels that
 * share would open whatever has their paths there, so only `private` stays. Returns whether all hold.
 */
export function changeVault(store: Store, { files }: Walk): boolean {
  const all = store.documents.all();
  const last = all.reduce((latest, { goneSince }) => Math.max(latest, goneSince ?? Infinity), 0);
  const known = all.filter(({ goneSince }) => (goneSince ?? Infinity) === last);
  const named = known.filter(({ path }) => files.has(path));
  const same = named.filter(({ path, stamp }) => sizeInStamp(files.get(path)!.stamp) === sizeInStamp(stamp));
  if (same.length > 0 && named.length * 2 >= known.length && same.length * 2 >= named.length) return true;
  store.database.transaction(() => {
    const view = new Restrictions(store);
    for (const { path } of known) rememberGone(store, view, path, Date.now());
    for (const [path, level] of view.labels.owner)
      if (level !== 'private') store.labels.remove(path, 'owner');
  });
  return false;
}
