import { existsSync, mkdirSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Parts } from '../../../gate/parts.ts';
import type { CopyLayout } from '../../../protocol/copies.ts';
import { RUN_LIMITS } from '../../../protocol/runs.ts';
import { fileIdentity } from '../../../sandbox/probe.ts';
import { secretsOf } from '../../../store/secrets.ts';
import { agentNamed, credentialName } from '../presets.ts';
import { copyFolderOf, removeFolder } from '../runs/copies.ts';
import { destinationOf, isLoopback } from './hosts.ts';
import { launch, type StartedAgent } from './launch.ts';
import { agentArguments, copyArguments, environmentFor, filesFor } from './layout.ts';
import { coresFor, memoryLimit, type Watched } from './limits.ts';
import { nodeFolders, programOf } from './program.ts';
import { provide } from './provider.ts';
import { openProxy, type ProxyOrders } from './proxy.ts';
import { toolchainFor } from './toolchain.ts';

type Needs = Pick<Parts, 'home' | 'store' | 'documents' | 'log'>;

export interface AgentStart {
  run: string;
  agent: string;
  workspace: string;
  /** A socket that the caller listens on, fixed to this run. */
  controlSocket: string;
  copy: CopyLayout;
  searchPath?: string | undefined;
  objection: ProxyOrders['objection'];
}

export const agentHomeOf = ({ home }: Pick<Needs, 'home'>, run: string): string =>
  join(home.root, 'agent-homes', run);

/** One record for each of the first hosts refused, and one that says there were more. */
function refusalAuditor({ store }: Needs, run: string): (host: string) => void {
  const seen = new Set<string>();
  return (host) => {
    if (seen.has(host) || seen.size > RUN_LIMITS.auditedHosts) return;
    seen.add(host);
    store.audit.note('network.connect', {
      actor: `agent:${run}`,
      decision: 'deny',
      rule: 'agent-hosts',
      error: 'denied',
      asked: { host: seen.size > RUN_LIMITS.auditedHosts ? 'further hosts, which are not recorded' : host },
    });
  };
}

/** Starts an agent in its sandbox. Rejects, with nothing run, unless the sandbox passes its probe. */
export async function startAgent(core: Needs, start: AgentStart): Promise<StartedAgent & Watched> {
  const { run, controlSocket, workspace, copy } = start;
  const agent = agentNamed(core, start.agent);
  // The launcher puts Nuncio's own programs first on PATH.
  const searchPath = start.searchPath ?? process.env['NUNCIO_OWNERS_PATH'] ?? process.env['PATH'] ?? '';
  const toolchain = toolchainFor(searchPath, workspace, copy.top, copy.dependencies);
  const program = await programOf(core, agent, toolchain);
  const { provider, ...given } = await provide(
    agent,
    await secretsOf(core.home).get(credentialName(agent.name)),
  );
  const passphraseFile = [process.env['NUNCIO_PASSPHRASE_FILE'] ?? '']
    .filter(existsSync)
    .map((path) => realpathSync(path));

  const home = agentHomeOf(core, run);
  const proxySocket = join(core.home.run, 'proxies', `${run}.sock`);
  const copyFolder = copyFolderOf(core.home, run);
  const scratch = join(copyFolder, 'tmp');
  await removeFolder(scratch);
  for (const folder of [home, scratch, dirname(proxySocket)])
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  rmSync(proxySocket, { force: true });

  await using undo = new AsyncDisposableStack();
  // What stays is removed at the next start, or with the copy.
  undo.defer(() => removeFolder(scratch).catch(() => {}));
  const hosts = [...agent.hosts, ...(provider ? [provider.destination.name] : [])];
  const onRefusal = refusalAuditor(core, run);
  undo.defer(await openProxy(proxySocket, { hosts, provider, objection: start.objection, onRefusal }));
  const files = { ...filesFor(agent), ...given.files };
  const cores = coresFor(core.store.settings);
  const project = await copyArguments(copyFolder, copy);
  const layout = {
    project,
    top: copy.top,
    program,
    home,
    scratch,
    memoryBytes: memoryLimit(core.store.settings),
    cores,
    controlSocket,
    proxySocket,
    files: Object.keys(files),
  };
  const { key, store, controlSocket: ownersSocket } = core.home;
  const hidden = [key, store, ownersSocket, ...nodeFolders(core), ...passphraseFile, workspace];
  // The node's own record of the changes is beside these, and does not count.
  const folders = [home, scratch, join(copyFolder, 'work'), join(copyFolder, 'layers')];
  const since = Date.now();
  const started = await launch(agentArguments(layout), Object.values(files), {
    command: program.command,
    workspace,
    env: environmentFor(agent, given.env, toolchain),
    loopback: [...new Set(hosts)].flatMap((host) => destinationOf(host) ?? []).filter(isLoopback),
    hidden: hidden.map((path) => ({ path, identity: fileIdentity(path) })),
    readOnly: ['/', '/usr'],
  });

  const atEnd = undo.move();
  const ended = started.ended.finally(() => atEnd.disposeAsync());
  const stop = async (): Promise<void> => {
    await Promise.all([started.stop(), ended]);
  };
  return { ...started, ended, stop, folders, since, cores };
}
