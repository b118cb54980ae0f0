import { existsSync, mkdirSync, realpathSync, rmSync } from 'node:fs';
import { chmod, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Parts } from '../../../gate/parts.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { fileIdentity } from '../../../sandbox/probe.ts';
import { secretsOf } from '../../../store/secrets.ts';
import { containsPath } from '../../../system/real-path.ts';
import { passOn } from '../../../system/streams.ts';
import { agentNamed, credentialName } from '../presets.ts';
import { type GuardWatch, passingWhile, watchGuards, holdPlaceholders } from './guards.ts';
import { launch, type StartedAgent, agentArguments, environmentFor, filesFor } from './layout.ts';
import { nodeFolders, programOf } from './program.ts';
import { destinationOf, isLoopback, openProxy } from './proxy.ts';
import { guardsOf } from './workspace.ts';

type Needs = Pick<Parts, 'home' | 'store' | 'documents' | 'log'>;

const AUDITED_REFUSALS = 20;

export interface AgentStart {
  run: string;
  agent: string;
  workspace: string;
  /** A socket that the caller listens on, fixed to this run. */
  controlSocket: string;
}

const homeOf = ({ home }: Pick<Needs, 'home'>, run: string): string => join(home.root, 'agent-homes', run);

/** Some package caches are made of read-only folders. A link to a folder is not followed. */
async function unlock(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true }))
    if (entry.isDirectory()) await unlock(join(folder, entry.name));
}

export async function removeAgentHome(core: Pick<Needs, 'home'>, run: string): Promise<void> {
  const home = homeOf(core, run);
  if (!existsSync(home)) return;
  await unlock(home);
  await rm(home, { recursive: true, force: true });
}

/** One record for each of the first hosts refused, and one that says there were more. */
function refusalAuditor({ store }: Needs, run: string): (host: string) => void {
  const seen = new Set<string>();
  return (host) => {
    if (seen.has(host) || seen.size > AUDITED_REFUSALS) return;
    seen.add(host);
    store.audit.note('network.connect', {
      actor: `agent:${run}`,
      decision: 'deny',
      rule: 'agent-hosts',
      error: 'denied',
      asked: { host: seen.size > AUDITED_REFUSALS ? 'further hosts, which are not recorded' : host },
    });
  };
}

function checkedWorkspace(core: Needs, path: string): string {
  if (!existsSync(path)) throw new NuncioError('not-found', `The workspace ${path} is missing.`);
  const workspace = realpathSync(path);
  if (!nodeFolders(core).some((folder) => containsPath(folder, workspace))) return workspace;
  throw new NuncioError('denied', `${path} is in the node's home or the vault, which no agent may see.`);
}

/** Starts an agent in its sandbox. Rejects, with nothing run, unless the sandbox passes its probe. */
export async function startAgent(core: Needs, start: AgentStart): Promise<StartedAgent> {
  const { run, controlSocket } = start;
  const agent = agentNamed(core, start.agent);
  const workspace = checkedWorkspace(core, start.workspace);
  const program = await programOf(core, agent);
  const credential = await secretsOf(core.home).get(credentialName(agent.name));
  const passphraseFile = [process.env['NUNCIO_PASSPHRASE_FILE'] ?? '']
    .filter(existsSync)
    .map((path) => realpathSync(path));
  const forbidden = [...nodeFolders(core), ...passphraseFile];
  const guards = await guardsOf(workspace, forbidden, { home: core.home, vault: core.documents.root });

  const home = homeOf(core, run);
  const proxySocket = join(core.home.run, 'proxies', `${run}.sock`);
  for (const folder of [home, dirname(proxySocket)]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  rmSync(proxySocket, { force: true });

  using undo = new DisposableStack();
  let watch: GuardWatch | undefined = undefined;
  const isGuarded = (): boolean => watch?.holds() ?? true;
  undo.defer(await openProxy(proxySocket, agent.hosts, refusalAuditor(core, run), isGuarded));
  undo.defer(holdPlaceholders(core.home, guards.readOnly));
  const files = filesFor(agent, workspace, guards);
  const layout = { workspace, guards, program, home, controlSocket, proxySocket, files: Object.keys(files) };
  const { key, store, controlSocket: ownersSocket } = core.home;
  const started = await launch(agentArguments(layout), Object.values(files), {
    command: program.command,
    workspace,
    env: environmentFor(agent, credential),
    loopback: agent.hosts.flatMap((host) => destinationOf(host) ?? []).filter(isLoopback),
    hidden: [key, store, ownersSocket, ...forbidden, ...guards.hidden].map((path) => ({
      path,
      identity: fileIdentity(path),
    })),
    readOnly: ['/', '/usr', ...[...guards.readOnly.keys()].filter((path) => !guards.hidden.has(path))],
  });

  undo.defer(() => void started.stop());
  const [stdin, stdout, stderr] = [passingWhile(isGuarded), passingWhile(isGuarded), passingWhile(isGuarded)];
  watch = undo.use(
    watchGuards(started.pid, [...guards.hidden, ...guards.readOnly.keys()], (path) => {
      void started.stop();
      core.store.audit.note('sandbox.stop', { rule: 'guard-replaced', asked: { run, replaced: path } });
      // The run's note ends with what the sandbox last said.
      if (!stderr.writableEnded)
        stderr.push(`\nNuncio stopped it, because ${path} was replaced from outside. Check that file.\n`);
    }),
  );
  const atEnd = undo.move();
  const ended = started.ended.finally(() => {
    // A guard may have gone in the agent's last moment.
    isGuarded();
    atEnd.dispose();
  });
  const stop = async (): Promise<void> => {
    await Promise.all([started.stop(), ended]);
  };
  stdin.pipe(started.stdin);
  passOn(started.stdout, stdout);
  passOn(started.stderr, stderr);
  return { stdin, stdout, stderr, ended, stop };
}
