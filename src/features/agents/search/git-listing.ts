import { execFile } from 'node:child_process';
import { delimiter, isAbsolute, resolve } from 'node:path';
import { promisify } from 'node:util';
import { realPath } from '../../../system/real-path.ts';
import { repositoryHolding } from '../repositories.ts';
import type { GitSweep } from './sweep.ts';
import type { Allowance } from './walk.ts';

const LARGEST_LISTING = 4 * 1024 * 1024;
/** The command itself fails on these, and so shows nothing. */
const NOTHING_TO_SHOW = /not a git repository|unknown revision|bad revision|does not have any commits/i;

/** What a repository's config could otherwise make a listing run or write. */
const SETTINGS = [
  'core.fsmonitor=false',
  'core.hooksPath=/dev/null',
  'diff.autoRefreshIndex=false',
  'log.showSignature=false',
  'log.diffMerges=separate',
];

async function runGit(words: string[], settings: string[], cwd: string, until: number): Promise<string> {
  const options = ['--no-pager', ...settings.flatMap((setting) => ['-c', setting])];
  const { stdout } = await promisify(execFile)('git', [...options, ...words], {
    cwd,
    env: {
      // A relative entry would find a `git` in the workspace.
      PATH: process.env['PATH']?.split(delimiter).filter(isAbsolute).join(delimiter),
      HOME: process.env['HOME'],
      // No protocol is allowed, so a partial clone fetches nothing.
      GIT_ALLOW_PROTOCOL: '',
      GIT_OPTIONAL_LOCKS: '0',
    },
    timeout: Math.max(1, until - Date.now()),
    maxBuffer: LARGEST_LISTING,
  }).catch((error: { code?: unknown; stderr?: string }) => {
    const isNoMatch = (words[0] === 'grep' || words[0] === 'config') && error.code === 1;
    if (isNoMatch || NOTHING_TO_SHOW.test(error.stderr ?? '')) return { stdout: '' };
    throw error;
  });
  return stdout;
}

/** git has no switch for the filters that it runs on working files, so each is emptied by name. */
async function withoutFilters(cwd: string, until: number): Promise<string[]> {
  const found = await runGit(['config', '-z', '--name-only', '--get-regexp', '^filter\\.'], [], cwd, until);
  const keys = found.split('\0').filter(Boolean);
  if (!keys.every((key) => /^[\w.-]+$/.test(key))) throw new TypeError('A filter cannot be turned off.');
  return keys.map((key) => `${key}=`);
}

/** Asks git which files a command would show, of any revision. Throws where it cannot tell. */
export async function filesShownByGit({ cwd, listing }: GitSweep, { until }: Allowance): Promise<string[]> {
  if (!listing) throw new TypeError('An option is unknown.');
  const folder = realPath(cwd) ?? cwd;
  const top = repositoryHolding(folder);
  if (top === undefined) return [];
  const stdout = await runGit(
    listing,
    [...SETTINGS, ...(await withoutFilters(folder, until))],
    folder,
    until,
  );
  // A blob that is named by its hash comes back as its text.
  if (stdout !== '' && !stdout.endsWith('\0')) throw new TypeError('Not a list of names.');
  const names = new Set(stdout.split('\0').filter(Boolean));
  // Before a name, git grep puts its revision and git show an annotated tag's message.
  return [...names].map((name) => resolve(top, name.replace(/^.*[:\n]/s, '')));
}
