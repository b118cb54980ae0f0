const anyOf = (...names: string[]): RegExp => new RegExp(`(^|/)(${names.join('|')})(/|$)`, 'i');

const SECRETS = anyOf(
  String.raw`\.env(?![^/]*\.(example|sample|template)$)[^/]*`,
  String.raw`\.(ssh|gnupg|aws|azure|kube|docker|netrc|npmrc|pypirc|pgpass|git-credentials)`,
  String.raw`id_(rsa|dsa|ecdsa|ed25519)(_sk)?`,
  String.raw`[^/]*\.(pem|key|p12|pfx|jks|keystore)`,
  String.raw`\.?credentials(\.json)?`,
);

const SETTINGS = anyOf(
  String.raw`\.git/((modules|worktrees)/.*/)?(hooks|config|config\.worktree|commondir)`,
  String.raw`\.(gitconfig|githooks|husky|claude|codex|gemini|qwen|opencode|cursor)`,
  String.raw`\.(claude|mcp)\.json`,
  String.raw`\.vscode/(mcp|settings|tasks)\.json`,
  String.raw`opencode\.jsonc?`,
  String.raw`\.(bashrc|bash_profile|profile|zshrc|zshenv|zprofile)`,
);

const GIT_FOLDER = anyOf(String.raw`\.git`);

/** Keys, and files that decide what runs later. A write anywhere in git's own folder can bring in a hook. */
export function isSensitive(path: string, access: 'read' | 'write'): boolean {
  return SECRETS.test(path) || SETTINGS.test(path) || (access === 'write' && GIT_FOLDER.test(path));
}
