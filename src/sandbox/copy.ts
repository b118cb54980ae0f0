import { requireNativeNode } from '../protocol/containers.ts';
import {
  ANSWER_LINE,
  COPY,
  COPY_ANSWERS,
  COPY_LIMITS,
  type CopyAnswer,
  copyFailure,
  type CopyJobs,
} from '../protocol/copies.ts';
import { NuncioError } from '../protocol/errors.ts';
import { unlessFailing } from '../system/unless-failing.ts';
import { confine } from './confine.ts';
import { bundlePath, findGit } from './programs.ts';
import { type Mount, type Places, ROLES } from './roles.ts';

const LONGEST_ANSWER = 12 * COPY_LIMITS.patchBytes;

/** What the process gets beside the run's folder. Each of the owner's folders is at its own path. */
export interface CopyAccess {
  places: Places;
  folder: string;
  writes?: string[];
  reads?: string[];
  ignored?: string;
}

/** Has a new confined process do one job on a run's copy. */
export async function askCopy<Job extends keyof CopyJobs>(
  job: Job,
  input: CopyJobs[Job],
  { places, folder, writes = [], reads = [], ignored = '' }: CopyAccess,
): Promise<CopyAnswer<Job>> {
  requireNativeNode('Running an agent');
  const git = findGit();
  const mount = (outside: string, inside: string, writable: boolean): Mount => ({
    folder: 'project',
    outside,
    inside,
    writable,
  });
  const flood = new AbortController();
  let answer = '';
  const { ended } = await confine({
    role: 'copy',
    places,
    mounts: [
      mount(folder, COPY.folder, true),
      ...[...writes, ...reads].map((path) => mount(path, path, writes.includes(path))),
    ],
    program: git,
    bundle: bundlePath('copy'),
    bundleArguments: [],
    readyLine: ROLES.copy.readyLine,
    files: { [COPY.orders]: JSON.stringify({ git, job, input }), [COPY.ignored]: ignored },
    onOutput(line) {
      if (line.startsWith(ANSWER_LINE)) answer += line.slice(ANSWER_LINE.length);
      if (answer.length > LONGEST_ANSWER) flood.abort();
    },
    signal: AbortSignal.any([flood.signal, AbortSignal.timeout(COPY_LIMITS.timeMs)]),
  });
  const how = await ended;
  const said = unlessFailing(() => JSON.parse(Buffer.from(answer, 'base64').toString()) as unknown);
  const { error } = copyFailure.safeParse(said).data ?? {};
  if (error) throw new NuncioError(error.code, error.message, error.hint);
  const result = COPY_ANSWERS[job].safeParse(said);
  if (result.success) return result.data as CopyAnswer<Job>;
  throw new NuncioError('unavailable', `The work on the run's copy broke off or passed a limit (${how}).`);
}
