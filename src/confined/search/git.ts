import { spawnSync } from 'node:child_process';
import { dirname, resolve } from 'node:path';

const LARGEST_LISTING = 4 * 1024 * 1024;
/** The command itself fails on these, and so shows nothing. An earlier complaint may be of what the sandbox lacks. */
const NOTHING_TO_SHOW = /^fatal: .*(unknown revision|bad revision|does not have any commits)/;

/** What a repository's config could otherwise make a listing run or write. */
const SETTINGS = [
  'core.fsmonitor=false',
  'core.hooksPath=/dev/null',
  'diff.autoRefreshIndex=false',
  'log.showSignature=false',
  'log.diffMerges=separate',
  'safe.directory=*',
];

function runGit(git: string, words: string[], cwd: string, top: string, settings: string[] = []): string[] {
  const options = ['--no-pager', ...[...SETTINGS, ...settings].flatMap((setting) => ['-c', setting])];
  const { status, stdout, stderr } = spawnSync(git, [...options, ...words], {
    cwd,
    env: { GIT_CEILING_DIRECTORIES: dirname(top), GIT_ALLOW_PROTOCOL: '', GIT_OPTIONAL_LOCKS: '0' },
    encoding: 'utf8',
    maxBuffer: LARGEST_LISTING,
  });
  const isNoMatch = (words[0] === 'grep' || words[0] === 'config') && status === 1;
  if (isNoMatch || NOTHING_TO_SHOW.test(stderr)) return [];
  // A blob that is named by its hash comes back as its text.
  if (status !== 0 || (stdout !== '' && !stdout.endsWith('\0'))) throw new TypeError('Not a list of names.');
  return [...new Set(stdout.split('\0').filter(Boolean))];
}

/** Asks git which files a command would show, of any revision. Throws where it cannot tell. */
export function filesShownByGit(git: string, listing: string[], folder: string, top: string): string[] {
  // git has no switch for the filters that it runs on working files, so each is emptied by name.
  const filters = runGit(git, ['config', '-z', '--name-only', '--get-regexp', '^filter\\.'], folder, top);
  if (!filters.every((key) => /^[\w.-]+$/.test(key))) throw new TypeError('A filter cannot be turned off.');
  const emptied = filters.map((key) => `${key}=`);
  // Before a name, git grep puts its revision and git show an annotated tag's message.
  return runGit(git, listing, folder, top, emptied).map((name) =>
    resolve(top, name.replace(/^.*[:\n]/s, '')),
  );
}
