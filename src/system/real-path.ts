import { AsyncLocalStorage } from 'node:async_hooks';
import { lstatSync, readlinkSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { unlessFailing } from './unless-failing.ts';

const MOST_LINKS = 40;

/** A folder that an agent finds at another path than its own. */
export interface StandIn {
  path: string;
  disk: string;
}

const standIns = new AsyncLocalStorage<StandIn | undefined>();

/** While it works, this file's functions see the disk as that agent does. */
export const seeing = <Result>(standIn: StandIn | undefined, work: () => Result): Result =>
  standIns.run(standIn, work);

function relocated(real: string): string {
  const standIn = standIns.getStore();
  return standIn && isBeneath(standIn.path, real) ? standIn.disk + real.slice(standIn.path.length) : real;
}

/** Where the node finds what the path leads to. */
export const onDisk = (path: string): string =>
  standIns.getStore() ? relocated(realPath(path) ?? path) : path;

/** Null where nothing can be seen at the path, and undefined where it is no link. */
function linkAt(path: string): string | null | undefined {
  try {
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (!found) return null;
    return found.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return null;
  }
}

export const isPresent = (path: string): boolean =>
  linkAt(path.replace(/^(.+)(?=\/[^/]*$)/, onDisk)) !== null;

export function isFolder(path: string): boolean {
  return unlessFailing(() => statSync(onDisk(path)).isDirectory()) ?? false;
}

/** Keeps `..`, whose meaning depends on the links before it. */
export const from = (folder: string, path: string): string =>
  path.startsWith('/') ? path : `${folder}/${path}`;

export const withHome = (path: string, home: string): string => path.replace(/^~(?=\/|$)/, () => home);

export const isBeneath = (folder: string, path: string): boolean =>
  folder === '/' || path === folder || path.startsWith(`${folder}/`);

/** Some file systems ignore case and how accents are composed, so a refusal has to as well. */
export const folded = (path: string): string => path.normalize('NFC').toLowerCase();

/** Follows links as the kernel does, also to what does not exist yet. Undefined for a loop of links. */
export function realPath(absolute: string): string | undefined {
  const ahead = absolute.split('/').toReversed();
  let reached = '/';
  let links = 0;
  let missing = 0;
  for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
    if (name === '' || name === '.') continue;
    if (name === '..') {
      reached = dirname(reached);
      missing = Math.max(0, missing - 1);
      continue;
    }
    const next = reached === '/' ? `/${name}` : `${reached}/${name}`;
    // These links would be read as the node's own process sees them, not the agent's.
    if (/^\/(proc\/(thread-)?self|dev\/fd)$/.test(next)) return undefined;
    const target = missing > 0 ? null : linkAt(relocated(next));
    if (typeof target === 'string') {
      if (++links > MOST_LINKS) return undefined;
      if (target.startsWith('/')) reached = '/';
      ahead.push(...target.split('/').toReversed());
    } else {
      if (target === null) missing += 1;
      reached = next;
    }
  }
  return join(reached);
}

/** Whether `path` is `folder` or lies beneath it. Both must be resolved already. */
export function containsPath(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith('../');
}
