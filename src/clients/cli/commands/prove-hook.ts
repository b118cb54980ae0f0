import { spawnSync } from 'node:child_process';
import { NuncioError } from '../../../protocol/errors.ts';
import { BLOCKED, type HostName } from '../../../protocol/hook-hosts.ts';
import { SECOND } from '../../../protocol/time.ts';
import { HOSTS } from '../../../system/agent-settings/hook-entry.ts';

/** Runs the installed command on a call that is always denied, a read of a path that holds the node's key, and returns its reason. */
export function proveBlocking(host: HostName, command: string, path: string): string {
  const event = {
    hook_event_name: HOSTS[host].event,
    cwd: process.cwd(),
    tool_name: host === 'claude' ? 'Read' : 'read_file',
    tool_input: { file_path: path },
  };
  const { status, stdout, stderr } = spawnSync(command, {
    shell: true,
    input: JSON.stringify(event),
    encoding: 'utf8',
    timeout: 20 * SECOND,
  });
  if (status === BLOCKED && stdout.includes('"deny"')) return stderr.trim();
  throw new NuncioError(
    'internal',
    "The hook is installed, but did not answer a read of the node's key with a refusal.",
    `Do not rely on it. ${stderr.trim()}`,
  );
}
