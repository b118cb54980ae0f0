import { localPath } from '../../system/sensitive-paths.ts';
import { dirname, resolve } from 'node:path';
import { weighRules } from '../../policy/bond-engine.ts';
import type { Rule } from '../../protocol/rules.ts';
import { folded, isBeneath, realPath } from '../../system/real-path.ts';
import { isSensitive } from '../../system/sensitive-paths.ts';
import { rulesHere, type Surroundings } from './judgement.ts';
import { ASK, type Finding, notUnderstood, shortened, type Touch } from './parts.ts';
import { literalGlob, pathMatcher } from './patterns.ts';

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
  const reach = onlyNames ? 'names' : recursive || touch.isWhole ? undefined : 'exact';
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

  const isInside = workspace !== undefined && isBeneath(workspace, path);
  const local = (each: string): string => localPath(each, surroundings);
  const spellings = [...new Set([path, resolve(given)])];
  const sensitive = spellings.some((each) => isSensitive(local(each), access));
  const applies = (rule: Rule): boolean => {
    if (rule.kind !== 'path' && rule.kind !== 'read-path') return false;
    if (rule.effect !== 'allow') return spellings.some(pathMatcher(rule, surroundings));
    if (rule.kind === 'read-path' && access === 'write') return false;
    if (rule.reach && (rule.reach !== reach || (reach === 'exact' && rule.pattern !== literalGlob(path))))
      return false;
    const namesIt = !sensitive || isSensitive(local(rule.pattern).replaceAll('*', ''), access);
    return namesIt && pathMatcher(rule, surroundings)(path);
  };

  const doing = `${access === 'write' ? 'Changing' : onlyNames ? 'Listing' : 'Reading'} ${local(path) || 'the workspace'}`;
  const isTooBroad = isBeneath(path, userHome) || dirname(path) === '/' || /\p{Cc}/u.test(path);
  const kind = access === 'read' ? 'read-path' : 'path';
  const canBeNamed = !isTooBroad && (!sensitive || isSensitive(local(path), access));
  const always: Finding['always'] = canBeNamed
    ? { kind, pattern: literalGlob(path), ...(reach && { reach }) }
    : undefined;
  const ruled = weighRules(rulesHere(surroundings).filter(applies));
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
