import { connectToSocket } from '../cli/client.ts';
import type { Home } from '../protocol/home.ts';
import { logsHint } from '../sandbox/containers/confine.ts';
import type { Finding } from '../sandbox/diagnose.ts';
import { type Role, ROLES } from '../sandbox/roles.ts';

function findingOf({ role, state }: { role: string; state: string }): Finding {
  const name = `${role} container`;
  if (state !== 'running') return { name, ok: false, detail: 'it is not running', fix: logsHint(role) };
  const lacks = `${ROLES[role as Role].network ? '' : 'network, '}privileges or another role's mounts`;
  return { name, ok: true, detail: `it runs, and its probe at the start found no ${lacks}` };
}

/** Only the running Core hears from the other containers, so it is asked. */
export async function diagnoseContainers(home: Home): Promise<Finding[]> {
  const client = await connectToSocket(home.controlSocket).catch(() => undefined);
  if (!client) {
    const detail = 'the node is not running, so no container has been probed';
    return [{ name: 'containers', ok: false, detail, fix: 'See "docker compose logs core".' }];
  }
  const { processes } = await client.call('status', {}).finally(() => client.close());
  return processes.filter(({ role }) => role !== 'core').map(findingOf);
}
