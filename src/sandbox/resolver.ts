import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Home, INSIDE } from '../protocol/home.ts';
import { SECOND } from '../protocol/time.ts';
import { unlessFailing } from '../system/unless-failing.ts';

const RESOLVER_FILES = ['resolv.conf', 'hosts', 'nsswitch.conf', 'gai.conf'];

/**
 * A mounted file stays the old one once a rename replaces it, and mounting its folder would show /etc or
 * /run. So the Diplomat's are links to copies, in the one folder that it has anyway.
 */
export const RESOLVER_LINKS = RESOLVER_FILES.flatMap((name) => [
  '--symlink',
  join(dirname(INSIDE.linkSocket), name),
  join('/etc', name),
]);

const contentsOf = (path: string): Buffer | undefined => (existsSync(path) ? readFileSync(path) : undefined);

/** For a process that lasts for one job, and has no such folder: the files as they are now, by their paths inside. */
export const resolverFiles = (): Record<string, string> =>
  Object.fromEntries(
    RESOLVER_FILES.map((name) => [
      join(dirname(INSIDE.linkSocket), name),
      String(contentsOf(join('/etc', name)) ?? ''),
    ]),
  );

function copyIfChanged(original: string, copy: string): void {
  const contents = contentsOf(original);
  if (!contents) return rmSync(copy, { force: true });
  if (contentsOf(copy)?.equals(contents)) return;
  writeFileSync(`${copy}.new`, contents);
  renameSync(`${copy}.new`, copy);
}

/** Keeps the copies current until `signal` aborts. The C library notices a new one by itself. */
export function followResolver(home: Home, signal: AbortSignal): void {
  const copyAll = (): void => {
    // Where one fails, its last copy stands until the next round.
    for (const name of RESOLVER_FILES)
      unlessFailing(() => copyIfChanged(join('/etc', name), join(dirname(home.linkSocket), name)));
  };
  copyAll();
  const timer = setInterval(copyAll, SECOND).unref();
  signal.addEventListener('abort', () => clearInterval(timer));
}
