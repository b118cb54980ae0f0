import { chmodSync, mkdirSync } from 'node:fs';
import type { Logger } from 'pino';
import { NuncioError } from '../protocol/errors.ts';
import { JOBS, type JobQueue, type WorkerRole } from '../protocol/jobs.ts';
import { QueueClient } from '../queue/client.ts';
import { openConnection } from '../queue/connection.ts';
import { newPasswords, type Passwords, serverConfiguration } from '../queue/server.ts';
import { confine, type Launch } from './confine.ts';
import { outputLogger } from './output.ts';
import { fileIdentity } from './probe.ts';
import { bundlePath, findBubblewrap, findQueueServer } from './programs.ts';
import { type Mount, mountsOf, type Places, queueSocketOf, type Role, ROLE_NAMES, ROLES } from './roles.ts';
import { type Supervised, Supervisor } from './supervisor.ts';

const SERVER_CONFIGURATION_FILE = '/run/valkey.conf';
const MOUNT_CHECK_MS = 1000;

export interface ProcessOptions extends Places {
  log: Logger;
  /** Called when a process that died is ready again. Valkey's death restarts the workers too. */
  onRestart?: (role: Role) => void;
}

export interface ProcessState {
  role: Role;
  pid: number | null;
  state: 'running' | 'restarting';
  restarts: number;
}

export type Processes = { [Worker in WorkerRole]: JobQueue<Worker> } & {
  list(): ProcessState[];
  stop(): Promise<void>;
};

/** Starts every confined process and keeps it running. If one cannot start, none is left. */
export async function startProcesses(options: ProcessOptions): Promise<Processes> {
  findBubblewrap();
  const server = findQueueServer();
  const passwords = newPasswords();
  const queues = { vault: new QueueClient('vault'), brain: new QueueClient('brain') };
  const supervisors = new Map(ROLE_NAMES.map((role) => [role, new Supervisor(supervised(role))]));

  function supervised(role: Role): Supervised {
    const log = options.log.child({ role });
    const onOutput = outputLogger(log);
    const start: Supervised['start'] = async (run) => {
      const { signal } = run;
      const mounts = prepareMounts(role, options);
      const whenReplaced = watchMounts(mounts);
      const common = { role, places: options, mounts, readyLine: ROLES[role].readyLine, onOutput, signal };
      const running = await confine({ ...common, ...commandOf(role, server, passwords) });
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
    return { start, log, onRestart: () => options.onRestart?.(role) };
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

  async function stop(): Promise<void> {
    await Promise.all([...supervisors.values()].map((supervisor) => supervisor.stop()));
  }

  function list(): ProcessState[] {
    return [...supervisors].map(([role, { pid, restarts }]) => ({
      role,
      pid,
      state: pid === null ? 'restarting' : 'running',
      restarts,
    }));
  }

  try {
    await Promise.all([...supervisors.values()].map((supervisor) => supervisor.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  return { ...queues, list, stop };
}

function isWorker(role: string): role is WorkerRole {
  return role in JOBS;
}

type Command = Pick<Launch, 'bundle' | 'bundleArguments' | 'program' | 'files' | 'queuePassword'>;

function commandOf(role: Role, server: string, passwords: Passwords): Command {
  if (role !== 'valkey') {
    return {
      bundle: bundlePath(role),
      bundleArguments: [],
      queuePassword: isWorker(role) ? passwords[role] : undefined,
    };
  }
  return {
    bundle: bundlePath('sandbox'),
    // The server picks its mode by the name that it is called, and Debian's file is named redis-check-rdb.
    bundleArguments: [role, server, 'valkey-server', SERVER_CONFIGURATION_FILE],
    program: server,
    files: { [SERVER_CONFIGURATION_FILE]: serverConfiguration(passwords) },
  };
}

function prepareMounts(role: Role, places: Places): Mount[] {
  const mounts = mountsOf(role, places);
  for (const { folder, outside } of mounts) {
    if (folder !== 'vault') {
      mkdirSync(outside, { recursive: true, mode: 0o700 });
      chmodSync(outside, 0o700);
    } else if (!fileIdentity(outside)) {
      throw new NuncioError('unusable-vault', `The vault ${outside} is missing.`, 'Put the folder back.');
    }
  }
  return mounts;
}

/** A mount keeps showing a folder that was deleted or swapped, so its process starts again on the new one. */
function watchMounts(mounts: Mount[]): (run: AbortController) => void {
  const identities = (): string => mounts.map(({ outside }) => fileIdentity(outside)).join();
  const mounted = identities();
  return (run) => {
    if (run.signal.aborted) return;
    const timer = setInterval(() => identities() === mounted || run.abort(), MOUNT_CHECK_MS);
    run.signal.addEventListener('abort', () => clearInterval(timer));
  };
}
