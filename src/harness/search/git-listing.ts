import { execFile } from 'node:child_process';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { isPresent, realPath } from '../real-path.ts';
import type { GitSweep } from './sweep.ts';
import type { Allowance } from './walk.ts';

const LARGEST_LISTING = 4 * 1024 * 1024;
/** The command itself fails on these, and so shows nothing. */
const NOTHING_TO_SHOW = /not a git repository|unknown revision|bad revision|does not have any commits/i;

export function repositoryHolding(folder: string): string | undefined {
  if (isPresent(join(folder, '.git'))) return folder;
  return folder === '/' ? undefined : repositoryHolding(dirname(folder));
}

/** Asks git which files a command would show, of any revision. Throws where it cannot tell. */
export async function filesShownByGit({ cwd, listing }: GitSweep, { until }: Allowance): Promise<string[]> {
  const folder = realPath(cwd) ?? cwd;
  const top = repositoryHolding(folder);
  if (top === undefined) return [];
  const { stdout } = await promisify(execFile)('git', ['-c', 'core.fsmonitor=false', ...listing], {
    cwd: folder,
    // No protocol is allowed, so a partial clone fetches nothing.
    env: {
      PATH: process.env['PATH'],
      HOME: process.env['HOME'],
      GIT_ALLOW_PROTOCOL: '',
      GIT_OPTIONAL_LOCKS: '0',
    },
    timeout: Math.max(1, until - Date.now()),
    maxBuffer: LARGEST_LISTING,
  }).catch((error: { code?: unknown; stderr?: string }) => {
    const isNoMatch = listing[0] === 'grep' && error.code === 1;
    if (isNoMatch || NOTHING_TO_SHOW.test(error.stderr ?? '')) return { stdout: '' };
    throw error;
  });
  // A blob that is named by its hash comes back as its text.
  if (stdout !== '' && !stdout.endsWith('\0')) throw new TypeError('Not a list of names.');
  const names = new Set(stdout.split('\0').filter(Boolean));
  // Before a name, git grep puts its revision and git show an annotated tag's message.
  return [...names].map((name) => resolve(top, name.replace(/^.*[:\n]/s, '')));
}
