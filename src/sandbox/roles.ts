import { chmodSync, mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { IN_CONTAINERS } from '../protocol/containers.ts';
import { NuncioError } from '../protocol/errors.ts';
import { type Home, INSIDE } from '../protocol/home.ts';
import { MODEL_SOCKETS } from '../protocol/model.ts';
import { QUEUE_SOCKET } from '../queue/messages.ts';
import { modelsFolder } from '../system/model-places.ts';
import { unlessFailing } from '../system/unless-failing.ts';
import { REPORTS, fileIdentity } from './probe.ts';

/** The folders of one node. */
export interface Places {
  home: Home;
  vault: string;
}

const FOLDERS = {
  vault: { outside: ({ vault }: Places) => vault, inside: INSIDE.vault },
  index: { outside: ({ home }: Places) => home.index, inside: INSIDE.index },
  models: { outside: () => modelsFolder(), inside: INSIDE.models },
  link: { outside: ({ home }: Places) => dirname(home.linkSocket), inside: dirname(INSIDE.linkSocket) },
  queue: { outside: ({ home }: Places) => join(home.run, 'queue'), inside: dirname(QUEUE_SOCKET) },
  model: { outside: ({ home }: Places) => join(home.run, 'model'), inside: dirname(MODEL_SOCKETS.model) },
  bridge: { outside: ({ home }: Places) => join(home.run, 'bridge'), inside: dirname(MODEL_SOCKETS.bridge) },
};
type Folder = keyof typeof FOLDERS;

/** Where the Core finds a folder. In containers a volume has one path, whoever mounts it. */
function pathOf(folder: Folder, places: Places): string {
  return IN_CONTAINERS ? FOLDERS[folder].inside : FOLDERS[folder].outside(places);
}

interface Holdings {
  network: boolean;
  /** A socket in a folder that is only read can still be connected to. */
  reads: Folder[];
  writes: Folder[];
  /** The most that its JavaScript heap may grow to. */
  heapMegabytes: number;
  /** Part of the line that it prints once it can do its work. */
  readyLine: string;
}

/** What each confined process holds. It gets nothing else but its program and that program's libraries. */
export const ROLES = {
  valkey: {
    network: false,
    reads: [],
    writes: ['queue'],
    heapMegabytes: 64,
    readyLine: 'to accept connections',
  },
  diplomat: { network: true, reads: ['link'], writes: [], heapMegabytes: 512, readyLine: REPORTS.confined },
  vault: {
    network: false,
    reads: ['vault', 'queue', 'models'],
    writes: ['index'],
    heapMegabytes: 2048,
    readyLine: REPORTS.serving,
  },
  brain: {
    network: false,
    reads: ['queue', 'model', 'bridge', 'models'],
    writes: [],
    heapMegabytes: 512,
    readyLine: REPORTS.serving,
  },
  tools: { network: false, reads: ['queue'], writes: [], heapMegabytes: 256, readyLine: REPORTS.serving },
  // One is started for each call, with the agent's folder that the call is about.
  search: { network: false, reads: [], writes: [], heapMegabytes: 256, readyLine: REPORTS.confined },
  // One is started for each job on a run's copy, with that copy and what the job needs of the owner's checkout.
  copy: { network: false, reads: [], writes: [], heapMegabytes: 1024, readyLine: REPORTS.confined },
  // One is started for each fetch or push, with the record of one run's copy and the forge's token.
  forge: { network: true, reads: [], writes: [], heapMegabytes: 256, readyLine: REPORTS.confined },
  // The Core never connects into this folder: a link planted there would lead anywhere on the host.
  model: {
    network: false,
    reads: [],
    writes: ['model'],
    heapMegabytes: 64,
    readyLine: 'listening on',
  },
} satisfies Record<string, Holdings>;

export type Role = keyof typeof ROLES;
/** The roles that every node runs. */
export const ROLE_NAMES = Object.keys(ROLES).filter(
  (role) => !['model', 'search', 'copy', 'forge'].includes(role),
) as Role[];

export interface Mount {
  folder: Folder | 'weights' | 'project';
  outside: string;
  inside: string;
  writable: boolean;
}

export function mountsOf(role: Role, places: Places): Mount[] {
  const { reads, writes }: Holdings = ROLES[role];
  return [...reads, ...writes].map((folder) => ({
    folder,
    outside: pathOf(folder, places),
    inside: FOLDERS[folder].inside,
    writable: writes.includes(folder),
  }));
}

/** What the role's probe must fail to reach, by name. */
export function hiddenFrom(role: Role, places: Places): Record<string, string> {
  const { reads, writes }: Holdings = ROLES[role];
  const { key, store, controlSocket } = places.home;
  const hidden: Record<string, string> = {
    'the key': key,
    'the store': store,
    'the control socket': controlSocket,
  };
  for (const folder of Object.keys(FOLDERS) as Folder[]) {
    if (![...reads, ...writes].includes(folder)) hidden[`the ${folder} folder`] = pathOf(folder, places);
  }
  return hidden;
}

export function queueSocketOf(places: Places): string {
  return join(pathOf('queue', places), basename(QUEUE_SOCKET));
}

export function modelSocketOf(folder: keyof typeof MODEL_SOCKETS, places: Places): string {
  return join(pathOf(folder, places), basename(MODEL_SOCKETS[folder]));
}

export interface Confined {
  pid: number;
  /** Resolves, with how it ended, once nothing of the sandbox is left. */
  ended: Promise<string>;
}

export interface Launch {
  role: Role;
  places: Places;
  mounts: Mount[];
  bundle: string;
  bundleArguments: string[];
  readyLine: string;
  startDeadlineMs?: number;
  /** A native program that the bundle goes on to run. */
  program?: string;
  /** Further programs and their data, shown read-only at their own paths. */
  shown?: string[];
  /** What a mount holds and must not show. */
  covered?: string[];
  /** Contents by path inside. They travel through pipes, and so are on no disk or command line. */
  files?: Record<string, string>;
  queuePassword?: string;
  onOutput: (line: string) => void;
  /** Kills the process, whether it is starting or running. */
  signal: AbortSignal;
}

const MOUNT_CHECK_MS = 1000;

export function prepareMounts(role: Role, places: Places): Mount[] {
  const mounts = mountsOf(role, places);
  if (IN_CONTAINERS) return mounts;
  for (const { folder, outside } of mounts) {
    // Mounted while it is still empty, so that models which arrive later are seen without a restart.
    // If it cannot be made, a download says so.
    if (folder === 'models') unlessFailing(() => mkdirSync(outside, { recursive: true }));
    else if (folder !== 'vault') {
      mkdirSync(outside, { recursive: true, mode: 0o700 });
      chmodSync(outside, 0o700);
    } else if (!fileIdentity(outside)) {
      throw new NuncioError('unusable-vault', `The vault ${outside} is missing.`, 'Put the folder back.');
    }
  }
  return mounts;
}

/** A mount keeps showing a folder that was deleted or swapped, so its process starts again on the new one. */
export function watchMounts(mounts: Mount[]): (run: AbortController) => void {
  const identities = (): string => mounts.map(({ outside }) => fileIdentity(outside)).join();
  const mounted = identities();
  return (run) => {
    if (run.signal.aborted) return;
    const timer = setInterval(() => identities() === mounted || run.abort(), MOUNT_CHECK_MS);
    run.signal.addEventListener('abort', () => clearInterval(timer));
  };
}
