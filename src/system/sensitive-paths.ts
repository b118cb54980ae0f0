// The one list of sensitive files: the policy asks about them, a run's copy leaves out the secrets, and its diff marks both.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isBeneath } from './real-path.ts';

const LARGEST_FILE_INSPECTED = 1024 * 1024;

/** What decides what runs in a project. */
const PROJECT_SETTINGS = `.claude .codex .gemini .qwen .opencode .cursor .vscode .husky .githooks
  .mcp.json opencode.json opencode.jsonc`.split(/\s+/);
const USER_SETTINGS = '.claude.json .gitconfig .bashrc .bash_profile .profile .zshrc .zshenv .zprofile'.split(
  ' ',
);

const named = (names: string[], ending: string): RegExp =>
  new RegExp(`(^|/)(${names.join('|')})${ending}`, 'i');
const folders = (...names: string[]): RegExp => named(names, '(/|$)');
const files = (...names: string[]): RegExp => named(names, '$');

const SECRET_FOLDERS = folders(String.raw`\.(ssh|gnupg|aws|azure|kube|envs?|env\.d|credentials)`);
const SECRET_FILES = files(
  String.raw`\.env[^/]*`,
  String.raw`(?!(process|import\.meta)\.env$)[^/]*\.(env|key|pem|p12|pfx|ppk|jks|keystore)`,
  String.raw`\.(netrc|npmrc|pypirc|pgpass|git-credentials|docker/config\.json)`,
  String.raw`id_(rsa|dsa|ecdsa|ed25519)[\w-]*`,
  String.raw`\.?credentials(\.json|/[^/]*\.(json|ya?ml|txt))?`,
);
const EXAMPLES = files(
  String.raw`(\.env[^/]*|[^/]*\.env)[._-](example|sample|template|dist)`,
  String.raw`([^/]*[._-])?(example|sample|template)\.env`,
);
const SETTINGS = folders(
  String.raw`\.git/((modules|worktrees)/.*/)?(hooks|config|config\.worktree|commondir)`,
  ...[...PROJECT_SETTINGS, ...USER_SETTINGS].map((name) => name.replaceAll('.', String.raw`\.`)),
);
/** Agents keep whole checkouts and plans among their settings. A checkout's own settings are still found by their names. */
const KEPT_BY_AGENTS =
  /(?<=^|\/)\.(claude|codex|gemini|qwen|opencode|cursor)\/(?=worktrees(\/|$)|plans(\/[^/]+\.md)?$)/g;
const GIT_FOLDER = folders(String.raw`\.git`);

/** The tests below take a path in this form: from the top of the workspace, or absolute outside it. */
export const localPath = (path: string, { workspace }: { workspace: string | undefined }): string =>
  workspace !== undefined && isBeneath(workspace, path) ? path.slice(workspace.length + 1) : path;

export const isNamedAsSecret = (path: string): boolean =>
  SECRET_FOLDERS.test(path) || (SECRET_FILES.test(path) && !EXAMPLES.test(path));

export const isSetting = (path: string): boolean => SETTINGS.test(path.replace(KEPT_BY_AGENTS, ''));

/** Keys, and files that decide what runs later. A write anywhere in git's own folder can bring in a hook. */
export function isSensitive(path: string, access: 'read' | 'write'): boolean {
  if (isNamedAsSecret(path)) return true;
  return access === 'write'
    ? isSetting(path) || GIT_FOLDER.test(path)
    : isSetting(path) && !path.endsWith('.md');
}

/** Nothing, where it is not a small file that can be read. */
export function smallText(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LARGEST_FILE_INSPECTED ? readFileSync(path, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}

export const isVirtualEnvironment = (folder: string): boolean => existsSync(join(folder, 'pyvenv.cfg'));

/** Programs need their bundles of public certificates, which are named as keys are. */
export function holdsOnlyCertificates(path: string): boolean {
  const text = (path.endsWith('.pem') && smallText(path)) || '';
  return text.includes('BEGIN CERTIFICATE') && !text.includes('PRIVATE KEY');
}
