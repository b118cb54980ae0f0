import { basename, relative, resolve } from 'node:path';
import { quote } from 'shlex';
import { type Guard, type Sweep, SWEEP_LIMITS } from '../../protocol/sweeps.ts';
import type { Places } from '../../sandbox/roles.ts';
import { askSearch } from '../../sandbox/search.ts';
import { isBeneath, realPath } from '../../system/real-path.ts';
import { localPath } from '../../system/sensitive-paths.ts';
import type { Surroundings } from './judgement.ts';
import { type Finding, notUnderstood, type Touch } from './parts.ts';
import { judgePath } from './path-policy.ts';
import { globsOf } from './patterns.ts';
import { repositoryHolding } from './repositories.ts';

export const SEARCH_RULE = 'limit:search-reaches-secret';

const MOST_NAMED = 8;

const UNSURE = notUnderstood(
  'Which files this would read cannot be told, or not quickly. Everyday options, with a narrower folder or named files, need no approval.',
);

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

function judgeGuarded(sweep: Sweep, guarded: string[], surroundings: Surroundings): Finding[] {
  const access = sweep.style === 'git' ? 'read' : sweep.access;
  const held = guarded
    .slice(0, SWEEP_LIMITS.judged)
    .map((path) => ({ ...judgeFile(path, access, surroundings), path }))
    .filter(({ verdict }) => verdict !== 'allow');
  if (held.length === 0 && guarded.length > SWEEP_LIMITS.judged) return [UNSURE];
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

/** Judges what a call's searches and copies would really get at, as a confined process finds it. */
export async function judgeSweeps(sweeps: Sweep[], surroundings: Surroundings, places: Places): Promise<Finding[]> {
  const { workspace, isSandboxed, rules } = surroundings;
  const refused = rules
    .filter(({ kind, effect }) => (kind === 'path' || kind === 'read-path') && effect !== 'allow')
    .flatMap((rule) => globsOf(rule, surroundings));
  const guard: Guard = { workspace, isSandboxed, refused };
  const findings: Finding[] = [];
  const questions = sweeps.flatMap((sweep) => {
    const given = sweep.style === 'git' ? sweep.cwd : sweep.folder;
    const folder = realPath(given) ?? given;
    const top = repositoryHolding(folder);
    const question = { sweep, folder, top, guard };
    // A folder that asks by itself is not looked into, or the answer would tell the agent what it holds.
    if (sweep.style !== 'git')
      return judgeFile(given, sweep.access, surroundings).verdict === 'allow' ? question : [];
    if (!sweep.listing) findings.push({ ...UNSURE, written: sweep.written });
    return sweep.listing && top ? question : [];
  });
  const answers = await askSearch(questions, places, SWEEP_LIMITS.timeMs).catch(() => []);
  for (const [index, { sweep, folder, top }] of questions.entries()) {
    const guarded = answers[index];
    const isSound = guarded?.every((path) => isBeneath(sweep.style === 'git' ? top! : folder, resolve(path)));
    const found = isSound ? judgeGuarded(sweep, guarded!, surroundings) : [UNSURE];
    findings.push(...found.map((finding) => ({ ...finding, written: sweep.written })));
  }
  return findings;
}
