import { dirname, resolve, basename, relative } from 'node:path';
import { quote } from 'shlex';
import { weighRules } from '../../policy/bond-engine.ts';
import type { Rule } from '../../protocol/rules.ts';
import { type Guard, type Sweep, SWEEP_LIMITS } from '../../protocol/sweeps.ts';
import type { Places } from '../../sandbox/roles.ts';
import { askSearch } from '../../sandbox/search.ts';
import { folded, isBeneath, realPath } from '../../system/real-path.ts';
import { localPath, isSensitive } from '../../system/sensitive-paths.ts';
import { folderToOffer } from './folder-offers.ts';
import { isOwnFile } from './own-files.ts';
import {
  rulesHere,
  type Surroundings,
  ASK,
  type Finding,
  notUnderstood,
  shortened,
  type Touch,
} from './parts.ts';
import { literalGlob, pathMatcher, globsOf } from './patterns.ts';
import { repositoryHolding } from './workspaces.ts';

const LONGEST_PATH = 8192;

const forbiddenFinding = (reason: string): Finding => ({
  verdict: 'deny',
  rules: ['limit:forbidden-folder'],
  reason,
});

/** Finds a forbidden folder in text that is not a path by itself, such as a script or an option. */
export function judgeText(text: string, { forbidden, userHome }: Surroundings): Finding | undefined {
  const plain = folded(
    text
      .replaceAll(/["'\\]/g, '')
      .replaceAll(/(?:~|\$HOME|\$\{HOME\})(?=\/)/g, () => userHome)
      .replaceAll(/\/(?:\.?\/)+/g, '/'),
  );
  const isNamed = (folder: string): boolean => {
    const [first = '', ...rest] = plain.split(folded(folder));
    // A longer path that merely holds the same names is another folder.
    const startsPath = (before: string): boolean => /(^|[^\w.-]|(^|\s)-\w+)$/.test(before.slice(-40));
    return rest.some(
      (after, index) => !/^\.?[\p{L}\d_-]/u.test(after) && startsPath(rest[index - 1] ?? first),
    );
  };
  return forbidden.some(isNamed)
    ? forbiddenFinding("The call names the node's home or the vault.")
    : undefined;
}

export function judgePath(touch: Touch, surroundings: Surroundings): Finding {
  const { path: given, access, recursive, onlyNames } = touch;
  const { workspace, forbidden, userHome } = surroundings;
  const path = given.length > LONGEST_PATH || given.includes('\0') ? undefined : realPath(given);
  if (path === undefined) {
    return judgeText(given, surroundings) ?? notUnderstood(`Where ${shortened(given)} leads cannot be told.`);
  }
  if (forbidden.some((folder) => isBeneath(folded(folder), folded(path)))) {
    return { ...forbiddenFinding(`${path} is in the node's home or the vault.`), path };
  }
  if (recursive && forbidden.some((folder) => isBeneath(folded(path), folded(folder)))) {
    return {
      ...forbiddenFinding(`${path} holds the node's home or the vault. Name a narrower folder.`),
      path,
    };
  }

  // A grant for the home folder or the like is for that folder alone, and nothing beneath it.
  const isBroad = isBeneath(path, userHome) || dirname(path) === '/';
  const isShallow = !recursive && !touch.isWhole;
  const reach = onlyNames && !(isBroad && isShallow) ? 'names' : isShallow ? 'exact' : undefined;
  const isInside = workspace !== undefined && isBeneath(workspace, path);
  const local = (each: string): string => localPath(each, surroundings);
  const spellings = [...new Set([path, resolve(given)])];
  const sensitive = spellings.some((each) => isSensitive(local(each), access));
  const isOwn =
    !isInside &&
    spellings.every((each) => each === path || !isSensitive(each, access)) &&
    isOwnFile(path, touch, surroundings);
  const applies = (rule: Rule): boolean => {
    if (rule.kind === 'group') return rule.pattern === 'own-files' && isOwn && touch.isData === true;
    if (rule.kind !== 'path' && rule.kind !== 'read-path') return false;
    if (rule.effect !== 'allow') return spellings.some(pathMatcher(rule, surroundings));
    if (rule.kind === 'read-path' && access === 'write') return false;
    if (rule.reach && (rule.reach !== reach || (reach === 'exact' && rule.pattern !== literalGlob(path))))
      return false;
    const namesIt = !sensitive || isSensitive(local(rule.pattern).replaceAll('*', ''), access);
    return namesIt && pathMatcher(rule, surroundings)(path);
  };

  const doing = `${access === 'write' ? 'Changing' : onlyNames ? 'Listing' : 'Reading'} ${local(path) || 'the workspace'}`;
  const isTooBroad = (isBroad && (reach !== 'exact' || access === 'write')) || /\p{Cc}/u.test(path);
  const kind = access === 'read' ? 'read-path' : 'path';
  // The agent could put any other script in a scratch file, unasked.
  const canBeNamed =
    !isTooBroad && (!sensitive || isSensitive(local(path), access)) && (!isOwn || touch.isData);
  const ruled = weighRules(rulesHere(surroundings).filter(applies));
  const folder = isInside || sensitive || ruled ? undefined : folderToOffer(path, touch, surroundings);
  const always: Finding['always'] = canBeNamed
    ? { kind, pattern: literalGlob(folder ?? path), ...(reach && !folder && { reach }) }
    : undefined;
  if (ruled) {
    const reason = `${doing} ${ruled.verdict === 'deny' ? 'is denied' : 'needs approval'} by a rule.`;
    return { ...ruled, reason, always, path };
  }
  if (!sensitive && isInside) return { verdict: 'allow', rules: ['default:workspace'], reason: '', path };
  const [name, why] = sensitive
    ? ['sensitive-path', 'it may hold a secret or decide what runs']
    : ['outside-workspace', 'it is outside the workspace'];
  return {
    verdict: ASK,
    rules: [`default:${name}`],
    reason: `${doing} needs approval: ${why}.`,
    always,
    path,
  };
}

export const SEARCH_RULE = 'limit:search-reaches-secret';

const MOST_NAMED = 8;

const UNSURE = notUnderstood(
  'Which files this would read cannot be told, or not quickly. Everyday options, with a narrower folder or named files, need no approval.',
);

const judgeFile = (path: string, access: Touch['access'], surroundings: Surroundings): Finding =>
  judgePath({ type: 'touch', path, access, recursive: false, isData: true }, surroundings);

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
export async function judgeSweeps(
  sweeps: Sweep[],
  surroundings: Surroundings,
  places: Places,
): Promise<Finding[]> {
  const { workspace, rules } = surroundings;
  const refused = rules
    .filter(({ kind, effect }) => (kind === 'path' || kind === 'read-path') && effect !== 'allow')
    .flatMap((rule) => globsOf(rule, surroundings));
  const guard: Guard = { workspace, refused };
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
