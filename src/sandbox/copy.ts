import { execFile } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { requireNativeNode } from '../protocol/containers.ts';
import {
  ANSWER_LINE,
  COPY,
  COPY_ANSWERS,
  COPY_LIMITS,
  type CopyAnswer,
  copyFailure,
  type CopyJobs,
  roleFor,
} from '../protocol/copies.ts';
import { NuncioError } from '../protocol/errors.ts';
import { unlessFailing } from '../system/unless-failing.ts';
import { confine } from './confine.ts';
import { bundlePath, findGit, withLibraries } from './programs.ts';
import { resolverFiles } from './resolver.ts';
import { type Mount, type Places, ROLES } from './roles.ts';

const LONGEST_ANSWER = 12 * COPY_LIMITS.patchBytes;

/** What the process gets beside the run's folder. Each of the owner's folders is at its own path. */
export interface CopyAccess {
  places: Places;
  folder: string;
  writes?: string[];
  reads?: string[];
  ignored?: string;
  signal?: AbortSignal;
}

/** Git speaks HTTP through a program of its own. */
async function httpHelperOf(git: string): Promise<string[]> {
  const folder = (await promisify(execFile)(git, ['--exec-path'], { cwd: '/', env: {} })).stdout.trim();
  return [folder, ...(await withLibraries(join(folder, 'git-remote-http'))).libraries];
}

/** Has a new confined process do one job on a run's copy. */
export async function askCopy<Job extends keyof CopyJobs>(
  job: Job,
  input: CopyJobs[Job],
  { places, folder, writes = [], reads = [], ignored = '', signal }: CopyAccess,
): Promise<CopyAnswer<Job>> {
  requireNativeNode('Running an agent');
  const git = findGit();
  const mount = (outside: string, inside: string, writable: boolean): Mount => ({
    folder: 'project',
    outside,
    inside,
    writable,
  });
  const role = roleFor(job);
  const record = join(folder, 'record');
  if (!existsSync(record)) mkdirSync(record);
  const flood = new AbortController();
  let answer = '';
  const { ended } = await confine({
    role,
    places,
    mounts: [
      role === 'forge' ? mount(record, COPY.record, true) : mount(folder, COPY.folder, true),
      ...[...writes, ...reads].map((path) => mount(path, path, writes.includes(path))),
    ],
    program: git,
    shown: role === 'forge' ? await httpHelperOf(git) : [],
    bundle: bundlePath('copy'),
    bundleArguments: [],
    readyLine: ROLES[role].readyLine,
    files: {
      [COPY.orders]: JSON.stringify({ git, job, input }),
      [COPY.ignored]: ignored,
      ...(role === 'forge' && resolverFiles()),
    },
    onOutput(line) {
      if (line.startsWith(ANSWER_LINE)) answer += line.slice(ANSWER_LINE.length);
      if (answer.length > LONGEST_ANSWER) flood.abort();
    },
    signal: AbortSignal.any([flood.signal, signal ?? flood.signal, AbortSignal.timeout(COPY_LIMITS.timeMs)]),
  });
  const how = await ended;
  const said = unlessFailing(() => JSON.parse(Buffer.from(answer, 'base64').toString()) as unknown);
  const { error } = copyFailure.safeParse(said).data ?? {};
  if (error) throw new NuncioError(error.code, error.message, error.hint);
  const result = COPY_ANSWERS[job].safeParse(said);
  if (result.success) return result.data as CopyAnswer<Job>;
  throw new NuncioError('unavailable', `The work on the run's copy broke off or passed a limit (${how}).`);
}
