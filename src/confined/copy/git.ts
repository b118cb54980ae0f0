import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { COPY } from '../../protocol/copies.ts';
import { NuncioError } from '../../protocol/errors.ts';

export const ORDERS = JSON.parse(readFileSync(COPY.orders, 'utf8')) as {
  git: string;
  job: string;
  input: never;
};

/** A repository's config could otherwise make a listing run a program. */
const SETTINGS = ['core.fsmonitor=false', 'core.hooksPath=/dev/null', 'safe.directory=*'];

const RECORD_SETTINGS = '[core]\ncompression = 0\nfsync = none\nquotePath = false\n[checkout]\nworkers = 0\n';
/** No attribute of the project may convert a file, or keep it out of a diff. */
const RECORD_ATTRIBUTES = '* -text -ident !eol !filter !diff !working-tree-encoding\n';

interface Options {
  input?: string | Buffer;
  env?: Record<string, string>;
  /** A status that is an answer too. */
  also?: number;
  maxBuffer?: number;
}

export type Git = (words: string[], options?: Options) => Buffer;

export function runGit(cwd: string, words: string[], { input, env, maxBuffer = Infinity }: Options = {}) {
  return spawnSync(ORDERS.git, [...SETTINGS.flatMap((setting) => ['-c', setting]), ...words], {
    cwd,
    input,
    maxBuffer,
    env: {
      PATH: dirname(ORDERS.git),
      GIT_OPTIONAL_LOCKS: '0',
      GIT_CEILING_DIRECTORIES: dirname(cwd),
      ...env,
    },
  });
}

export const gitIn =
  (cwd: string, shared: Record<string, string> = {}): Git =>
  (words, options = {}) => {
    const { status, stdout, stderr, error } = runGit(cwd, words, {
      ...options,
      env: { ...shared, ...options.env },
    });
    if (!error && (status === 0 || status === options.also)) return stdout;
    if (error && 'code' in error && error.code === 'ENOBUFS') throw new RangeError('git says too much.');
    const complaint = String(stderr).trim().slice(-500);
    if (complaint.includes('No space left')) throw new NuncioError('disk-full');
    throw new NuncioError('unavailable', `git failed on the run's copy: ${complaint}`);
  };

/** The record, with this folder as its files. */
export const recordOf = (folder: string): Git =>
  gitIn(folder, { GIT_DIR: COPY.record, GIT_WORK_TREE: folder });

export const line = (output: Buffer): string => String(output).trim();
export const listed = (output: Buffer): string[] => String(output).split('\0').filter(Boolean);
export const listing = (paths: string[]): Options => ({ input: paths.map((path) => `${path}\0`).join('') });

export const exists = (path: string): boolean => statSync(path, { throwIfNoEntry: false }) !== undefined;

/** Makes the record, unless an earlier job has. */
export function openRecord(): void {
  if (exists(`${COPY.record}/info/attributes`)) return;
  gitIn(COPY.record)(['init', '--quiet', '--bare', '--template=']);
  mkdirSync(`${COPY.record}/info`);
  writeFileSync(`${COPY.record}/config`, RECORD_SETTINGS, { flag: 'a' });
  writeFileSync(`${COPY.record}/info/attributes`, RECORD_ATTRIBUTES);
}

/** Installed packages are never a run's work, even where nothing ignores them. */
export const NEW_FILES = [
  ['ls-files', '-z', '--others', '--exclude-standard', `--exclude-from=${COPY.ignored}`],
  ['node_modules', '.venv', '__pycache__'].map((name) => `--exclude=${name}/`),
].flat();

/** The files beneath a folder that the record neither has nor ignores. A repository there is a plain folder to it. */
export function unrecorded(folder: string, isNested = false): string[] {
  const env: Record<string, string> = isNested ? { GIT_INDEX_FILE: `${COPY.record}/no-index` } : {};
  return listed(recordOf(folder)(NEW_FILES, { env })).flatMap((path) =>
    path.endsWith('/') ? unrecorded(`${folder}/${path}`, true).map((each) => path + each) : path,
  );
}

export function record(folder: string, paths: string[]): void {
  // As big files, all go into one pack. A file for each would take several times as long.
  const words = ['-c', 'core.bigFileThreshold=0', 'update-index', '--add', '--remove', '--replace'];
  recordOf(folder)([...words, '-z', '--stdin'], listing(paths));
}

/** The tree that changes are measured from. */
export const BASE = 'refs/base';
/** The tree that the copy was made with. Applying moves the base, but not this. */
export const START = 'refs/start';
