import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { quote } from 'shlex';
import { GRACE_SECONDS, BLOCKED, type HostName } from '../../protocol/hook-hosts.ts';
import { realPath } from '../real-path.ts';

const WAIT_SECONDS = 240;
const TIMEOUT_SECONDS = WAIT_SECONDS + 4 * GRACE_SECONDS;

/** Also how an installed hook is told from the owner's others. */
export const CANNOT_START = 'The Nuncio hook could not start';

interface Host {
  event: string;
  file: string;
  /** The project's file that is not meant to be committed, where the agent has one. */
  localFile?: string;
  /** The variable that moves the user's settings folder. */
  folderVariable?: string;
  options: object;
  afterwards: string;
}

export const HOSTS: Record<HostName, Host> = {
  claude: {
    event: 'PreToolUse',
    file: 'settings.json',
    localFile: 'settings.local.json',
    folderVariable: 'CLAUDE_CONFIG_DIR',
    options: { timeout: TIMEOUT_SECONDS, onFailure: 'block' },
    afterwards: 'Restart Claude Code, and see that /hooks lists it.',
  },
  codex: {
    event: 'PreToolUse',
    file: 'hooks.json',
    folderVariable: 'CODEX_HOME',
    options: { timeout: TIMEOUT_SECONDS, statusMessage: 'Asking Nuncio. If this waits, see "nuncio inbox".' },
    afterwards: 'Codex skips a new hook until you trust it: open /hooks in Codex.',
  },
  gemini: {
    event: 'BeforeTool',
    file: 'settings.json',
    options: { name: 'nuncio', timeout: TIMEOUT_SECONDS * 1000 },
    afterwards: 'Restart Gemini CLI in a trusted folder, and see that /hooks lists it.',
  },
};

/** Where the hook goes, then where else it may be. Without a project, the user's own settings. */
export function settingsFiles(host: HostName, project: string | undefined): [string, ...string[]] {
  const { file, localFile, folderVariable } = HOSTS[host];
  const usersFile = resolve(
    (folderVariable && process.env[folderVariable]) || join(homedir(), `.${host}`),
    file,
  );
  if (!project) return [usersFile];
  const shared = resolve(project, `.${host}`, file);
  // In the home folder, the project's shared file is the user's.
  if (!localFile || realPath(shared) === realPath(usersFile)) return [shared];
  return [resolve(project, `.${host}`, localFile), shared];
}

/** The agents let a call through when a hook fails in any other way, so the shell turns each failure into a block. */
export function hookCommand(host: HostName, script: string, place: string, tokenFile?: string): string {
  const words = [
    process.execPath,
    script,
    host,
    place,
    String(WAIT_SECONDS),
    ...(tokenFile ? [tokenFile] : []),
  ]
    .map(quote)
    .join(' ');
  const advice = quote(`${CANNOT_START}. Ask the owner to run: nuncio setup ${host}`);
  return `${words} || { [ $? = ${BLOCKED} ] || echo ${advice} >&2; exit ${BLOCKED}; }`;
}

/** It has no matcher, so it sees every tool. */
export const hookGroup = (host: HostName, command: string): object => ({
  hooks: [{ type: 'command', command, ...HOSTS[host].options }],
});
