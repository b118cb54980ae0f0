import { basename, relative } from 'node:path';
import { quote } from 'shlex';
import { findSensitive, isRemoved } from '../../../policy/redaction.ts';
import type { Surroundings } from '../judgement.ts';
import { ASK, type Finding, type Touch } from '../parts.ts';
import { judgePath, localPath } from '../path-policy.ts';
import { pathMatcher } from '../patterns.ts';
import { holdsOnlyCertificates, isNamedAsSecret, isSetting, smallText } from '../sensitive-paths.ts';
import { filesShownByGit } from './git-listing.ts';
import { type Sweep, SWEEP_LIMITS } from './sweep.ts';
import { type Allowance, guardedFilesIn } from './walk.ts';

export const SEARCH_RULE = 'limit:search-reaches-secret';

const MOST_JUDGED = 200;
const MOST_NAMED = 8;

/** Most projects have settings and an `.npmrc`, and most of those hold nothing secret. */
function holdsCredential(path: string): boolean {
  const text = smallText(path)?.slice(0, 65_536) ?? '';
  return (
    /_(authToken|auth|password)\s*=\s*[^$\s]/.test(text) ||
    findSensitive(text).some((span) => isRemoved(span, 'contacts'))
  );
}

function guardOf(surroundings: Surroundings): (path: string) => boolean {
  const refusals = surroundings.rules
    .filter(({ kind, effect }) => (kind === 'path' || kind === 'read-path') && effect !== 'allow')
    .map((rule) => pathMatcher(rule, surroundings));
  return (path) => {
    if (refusals.some((matches) => matches(path))) return true;
    const local = localPath(path, surroundings);
    if (!isNamedAsSecret(local))
      return isSetting(local) && /(config|\.(jsonc?|toml))$/.test(path) && holdsCredential(path);
    if (surroundings.isSandboxed) return false;
    return basename(path) === '.npmrc' ? holdsCredential(path) : !holdsOnlyCertificates(path);
  };
}

const judgeFile = (path: string, access: Touch['access'], surroundings: Surroundings): Finding =>
  judgePath({ type: 'touch', path, access, recursive: false }, surroundings);

function wayWithout({ style, cwd }: Sweep, paths: string[]): string {
  const names = [...new Set(paths.map((path) => basename(path)))];
  const options = (option: (name: string) => string): string => names.map(option).join(' ');
  if (style === 'grep') return `add ${options((name) => `--exclude=${quote(name)}`)}, or an --include`;
  if (style === 'ripgrep') return `add ${options((name) => `-g ${quote(`!${name}`)}`)}`;
  if (style !== 'git') return 'give a file pattern such as *.ts';
  return `end it with -- ${paths.map((path) => quote(`:!${relative(cwd, path)}`)).join(' ')}`;
}

async function judgeSweep(
  sweep: Sweep,
  surroundings: Surroundings,
  allowance: Allowance,
): Promise<Finding[]> {
  // A folder that asks by itself is not looked into, or the answer would tell the agent what it holds.
  if (sweep.style !== 'git' && judgeFile(sweep.folder, sweep.access, surroundings).verdict !== 'allow')
    return [];
  const isGuarded = guardOf(surroundings);
  const guarded =
    sweep.style === 'git'
      ? (await filesShownByGit(sweep, allowance)).filter(isGuarded)
      : await guardedFilesIn(sweep, isGuarded, allowance);
  const access = sweep.style === 'git' ? 'read' : sweep.access;
  const held = guarded
    .slice(0, MOST_JUDGED)
    .map((path) => ({ ...judgeFile(path, access, surroundings), path }))
    .filter(({ verdict }) => verdict !== 'allow');
  if (held.length === 0 && guarded.length > MOST_JUDGED) throw new RangeError('Too many guarded files.');
  const named = held.slice(0, MOST_NAMED);
  if (sweep.style === 'all' || sweep.style === 'git-add')
    return [...named, ...held.filter(({ verdict }) => verdict === 'deny').slice(0, 1)].map(
      ({ always: _always, ...finding }) => finding,
    );
  if (held.length === 0) return [];
  const paths = named.map(({ path }) => path);
  const list =
    paths.map((path) => localPath(path, surroundings)).join(', ') +
    (held.length > MOST_NAMED ? ' and more' : '');
  // The agent can mend this itself, so the owner is not interrupted.
  const reason = `This would also read ${list}, which may hold secrets. Try again without: name a narrower folder, or ${wayWithout(sweep, paths)}. If you need such a file, read it by name, and the owner's rules decide.`;
  return [{ verdict: 'deny', rules: [SEARCH_RULE], reason }];
}

const UNSURE: Finding = {
  verdict: ASK,
  rules: ['limit:not-understood'],
  reason:
    'Which files this would read cannot be told, or not quickly. Everyday options, with a narrower folder or named files, need no approval.',
};

/** Looks at what a call's searches and copies would really get at. `mayRunGit` is for a call that is about to run git itself. */
export async function judgeSweeps(
  sweeps: Sweep[],
  surroundings: Surroundings,
  mayRunGit: boolean,
): Promise<Finding[]> {
  const allowance = { names: SWEEP_LIMITS.names, until: Date.now() + SWEEP_LIMITS.timeMs };
  const findings: Finding[] = [];
  for (const sweep of sweeps.filter(({ style }) => style !== 'git' || mayRunGit)) {
    const isLate = Date.now() > allowance.until;
    const found = isLate ? [UNSURE] : await judgeSweep(sweep, surroundings, allowance).catch(() => [UNSURE]);
    findings.push(...found.map((finding) => ({ ...finding, written: sweep.written })));
  }
  return findings;
}
