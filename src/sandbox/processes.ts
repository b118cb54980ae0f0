import type { Logger } from 'pino';
import { IN_CONTAINERS } from '../protocol/containers.ts';
import { NuncioError } from '../protocol/errors.ts';
import { JOBS, type JobQueue, type WorkerRole } from '../protocol/jobs.ts';
import type { ScanPrograms } from '../protocol/scans.ts';
import { QueueClient } from '../queue/client.ts';
import { openConnection } from '../queue/connection.ts';
import type { QueueActivity } from '../queue/history.ts';
import { newPasswords, type Passwords, serverConfiguration } from '../queue/server.ts';
import { ToolTurns } from '../queue/tool-turns.ts';
import { outputLogger } from '../system/process-output.ts';
import { confine } from './confine.ts';
import { standBy } from './containers/confine.ts';
import { ModelHost } from './model-host.ts';
import { OnDemand } from './on-demand.ts';
import { findIsolateAddOn, bundlePath, findBubblewrap, findQueueServer } from './programs.ts';
import { followResolver } from './resolver.ts';
import {
  prepareMounts,
  watchMounts,
  type Launch,
  type Places,
  queueSocketOf,
  type Role,
  ROLE_NAMES,
  ROLES,
} from './roles.ts';
import { findScanPrograms, scanHoldings } from './scan-programs.ts';
import { type Supervised, Supervisor } from './supervisor.ts';

const SERVER_CONFIGURATION_FILE = '/run/valkey.conf';
const IDLE_CHECK_MS = 1000;

interface ProcessOptions extends Places {
  log: Logger;
  /** Called when a process that died is ready again. Valkey's death restarts the workers too. */
  onRestart?: (role: Role) => void;
  /** Whether the Brain and the Tools may end while they are idle. */
  mayRest?: () => boolean;
}

interface ProcessState {
  role: Role;
  pid: number | null;
  state: 'running' | 'resting' | 'restarting';
  restarts: number;
}

export type Processes = { [Worker in WorkerRole]: JobQueue<Worker> } & {
  model: ModelHost;
  activity: Record<WorkerRole, QueueActivity>;
  findScanPrograms: (onFetch: () => void) => Promise<ScanPrograms>;
  /** Starts the Vault again, with this folder in its sandbox. */
  moveVault(folder: string): void;
  list(): ProcessState[];
  stop(): Promise<void>;
};

/** Starts every confined process and keeps it running. If one cannot start, none is left. */
export async function startProcesses(options: ProcessOptions): Promise<Processes> {
  if (!IN_CONTAINERS) findBubblewrap();
  const server = findQueueServer();
  const passwords = newPasswords();
  const queues = {
    vault: new QueueClient('vault'),
    brain: new QueueClient('brain'),
    tools: new QueueClient('tools'),
  };
  const model = new ModelHost(options, options.log);
  const stopping = new AbortController();
  /** Resting roles whose containers are not there to be woken. */
  const away = new Set<Role>();
  let forScans = await scanHoldings();
  const supervisors = new Map(ROLE_NAMES.map((role) => [role, new Supervisor(supervised(role))]));

  function supervised(role: Role): Supervised {
    const log = options.log.child({ role });
    const onOutput = outputLogger(log);
    const start: Supervised['start'] = async (run) => {
      const { signal } = run;
      const mounts = prepareMounts(role, options);
      const whenReplaced = watchMounts(mounts);
      const common = { role, places: options, mounts, readyLine: ROLES[role].readyLine, onOutput, signal };
      const shown = role === 'vault' ? forScans.paths : [];
      const running = await confine({ ...common, shown, ...commandOf(role, server, passwords) });
      away.delete(role);
      try {
        if (isWorker(role)) await attachQueue(role, run, log);
      } catch (error) {
        run.abort();
        await running.ended;
        throw error;
      }
      whenReplaced(run);
      return running;
    };
    const whileResting = async (woken: AbortSignal): Promise<void> => {
      if (IN_CONTAINERS)
        await standBy(role, woken, (isAway) => (isAway ? away.add(role) : away.delete(role)));
    };
    return { start, log, whileResting, onRestart: () => options.onRestart?.(role) };
  }

  async function attachQueue(role: WorkerRole, run: AbortController, log: Logger): Promise<void> {
    const onFault = (culprit: 'server' | 'worker', reason: string): void => {
      log.warn({ culprit, reason }, 'queue fault');
      if (culprit === 'server') supervisors.get('valkey')?.restart();
      run.abort();
    };
    const address = { role, socket: queueSocketOf(options), password: passwords.core };
    await queues[role].attach(
      (listener) => openConnection(address, listener, run.signal),
      onFault,
      run.signal,
    );
  }

  async function findForVault(onFetch: () => void): Promise<ScanPrograms> {
    const programs = await findScanPrograms(onFetch, stopping.signal);
    const needed = await scanHoldings();
    if (IN_CONTAINERS || needed.key === forScans.key) return programs;
    forScans = needed;
    supervisors.get('vault')?.restart();
    throw new NuncioError(
      'unavailable',
      'The Vault is starting again, to take in Tesseract.',
      'Repeat this.',
    );
  }

  async function stop(): Promise<void> {
    stopping.abort();
    await Promise.all([model, ...supervisors.values()].map((part) => part.stop()));
  }

  function list(): ProcessState[] {
    const all = new Map<Role, Supervisor>(supervisors);
    if (model.server) all.set('model', model.server);
    return [...all].map(([role, { pid, restarts, isResting }]) => ({
      role,
      // Each container counts its processes from 1, so a number would say nothing.
      pid: IN_CONTAINERS || isResting ? null : pid,
      state: isResting && !away.has(role) ? 'resting' : pid === null ? 'restarting' : 'running',
      restarts,
    }));
  }

  if (!IN_CONTAINERS) followResolver(options.home, stopping.signal);
  try {
    await Promise.all([...supervisors.values()].map((supervisor) => supervisor.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  const brain = new OnDemand<'brain'>(queues.brain, supervisors.get('brain')!);
  const tools = new OnDemand<'tools'>(new ToolTurns(queues.tools), supervisors.get('tools')!);
  const idleCheck = setInterval(() => {
    for (const worker of [brain, tools]) worker.settle(options.mayRest?.() ?? false);
  }, IDLE_CHECK_MS);
  stopping.signal.addEventListener('abort', () => clearInterval(idleCheck));
  return {
    vault: queues.vault,
    brain,
    tools,
    model,
    activity: queues,
    findScanPrograms: findForVault,
    moveVault(folder) {
      options.vault = folder;
      supervisors.get('vault')?.restart();
    },
    list,
    stop,
  };
}

function isWorker(role: string): role is WorkerRole {
  return role in JOBS;
}

type Command = Pick<Launch, 'bundle' | 'bundleArguments' | 'program' | 'files' | 'queuePassword'>;

function commandOf(role: Role, server: string, passwords: Passwords): Command {
  const queuePassword = isWorker(role) ? passwords[role] : undefined;
  if (role === 'tools') {
    const addOn = findIsolateAddOn();
    return { bundle: bundlePath(role), bundleArguments: [addOn], program: addOn, queuePassword };
  }
  if (role !== 'valkey') return { bundle: bundlePath(role), bundleArguments: [], queuePassword };
  return {
    bundle: bundlePath('sandbox'),
    // The server picks its mode by the name that it is called, and Debian's file is named redis-check-rdb.
    bundleArguments: [role, server, 'valkey-server', SERVER_CONFIGURATION_FILE],
    program: server,
    files: { [SERVER_CONFIGURATION_FILE]: serverConfiguration(passwords) },
  };
}
