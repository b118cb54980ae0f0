import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { COPY, type CopyJobs } from '../../protocol/copies.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import { ABSENT, compare, type Comparison, type Version } from './compare.ts';
import { BASE, recordOf, runGit } from './git.ts';

const [LINK, PROGRAM, PLAIN] = ['120000', '100755', '100644'];
const DRAFT = '.nuncio-draft';
const MOST_NAMED = 20;

/** Null where there is no file. */
type Content = { mode: string; bytes: Buffer } | null;

const isSame = (one: Content, other: Content): boolean =>
  one && other ? one.mode === other.mode && one.bytes.equals(other.bytes) : one === other;

export const recorded = ({ mode, object }: Version): Content =>
  mode === ABSENT ? null : { mode, bytes: recordOf(COPY.work)(['cat-file', 'blob', object]) };

export const named = (paths: string[]): string =>
  paths.slice(0, MOST_NAMED).join(', ') + (paths.length > MOST_NAMED ? ' and more' : '');

const statOf = (path: string) => unlessFailing(() => lstatSync(path));

export const foldersAbove = (path: string): string[] =>
  dirname(path) === '.' ? [] : [...foldersAbove(dirname(path)), dirname(path)];

/** The owner's file, with no link followed. Undefined where something that the run does not delete is in its way. */
function present(top: string, path: string, deleted: Set<string>): Content | undefined {
  const blocking = foldersAbove(path).find((folder) => statOf(join(top, folder))?.isDirectory() === false);
  if (blocking) return deleted.has(blocking) || deleted.has(path) ? null : undefined;
  const [file, stats] = [join(top, path), statOf(join(top, path))];
  if (!stats) return null;
  if (stats.isSymbolicLink()) return { mode: LINK, bytes: readlinkSync(file, 'buffer') };
  if (stats.isFile()) return { mode: stats.mode & 0o100 ? PROGRAM : PLAIN, bytes: readFileSync(file) };
  if (!stats.isDirectory()) return undefined;
  const isEmptied = readdirSync(file, { recursive: true, withFileTypes: true }).every(
    (entry) => entry.isDirectory() || deleted.has(relative(top, join(entry.parentPath, entry.name))),
  );
  return isEmptied || deleted.has(path) ? null : undefined;
}

/** Both sides' changes in one. Undefined where they conflict. */
export function merged(base: Content, owners: Content, runs: Content): Content | undefined {
  if (isSame(owners, base) || isSame(owners, runs)) return runs;
  if (!base || !owners || !runs || [base, owners, runs].some(({ mode }) => mode === LINK)) return undefined;
  const sides = Object.entries({ owners, base, runs }).map(([name, { bytes }]) => {
    writeFileSync(join(COPY.record, `merging-${name}`), bytes);
    return `merging-${name}`;
  });
  const { status, stdout } = runGit(COPY.record, ['merge-file', '--stdout', ...sides]);
  return status === 0
    ? { mode: runs.mode === base.mode ? owners.mode : runs.mode, bytes: stdout }
    : undefined;
}

/** At every moment the file is whole, so after a kill it is enough to apply again. */
function write(top: string, path: string, content: Content): void {
  const file = join(top, path);
  if (!content) return rmSync(file);
  const [draft, stats] = [join(dirname(file), DRAFT), statOf(file)];
  mkdirSync(dirname(file), { recursive: true });
  rmSync(draft, { force: true });
  if (content.mode === LINK) symlinkSync(content.bytes, draft);
  else {
    const access = stats?.isFile() ? stats.mode & 0o666 : 0o644;
    writeFileSync(draft, content.bytes, { flag: 'wx', flush: true, mode: 0o600 });
    chmodSync(draft, content.mode === PROGRAM ? access | ((access & 0o444) >> 2) : access);
  }
  // Only empty folders are left in it.
  if (stats?.isDirectory()) rmSync(file, { recursive: true });
  renameSync(draft, file);
}

/** No link is followed. */
function removeEmptyFolders(top: string, [outermost, ...inner]: string[]): void {
  if (outermost === undefined || !statOf(join(top, outermost))?.isDirectory()) return;
  removeEmptyFolders(top, inner);
  unlessFailing(() => rmdirSync(join(top, outermost)));
}

/** Merges the run's changes into the owner's files: all of them, or on a conflict none. */
export function apply({ top, fingerprint }: CopyJobs['apply']): Comparison {
  const changes = compare();
  if (changes.fingerprint !== fingerprint)
    throw new NuncioError(
      'target-changed',
      "The run's changes are no longer those that were shown. Nothing was applied.",
      'Look at them again with "nuncio runs diff".',
    );
  const deleted = new Set(changes.files.filter(({ mode }) => mode === ABSENT).map(({ path }) => path));
  const steps = changes.files.map(({ path, before, after }) => {
    const owners = present(top, path, deleted);
    return {
      path,
      owners,
      result: owners === undefined ? owners : merged(recorded(before), owners, recorded(after)),
    };
  });
  const conflicts = steps.filter(({ result }) => result === undefined).map(({ path }) => path);
  if (conflicts.length > 0)
    throw new NuncioError(
      'conflict',
      `Your own changes conflict with the run's in ${named(conflicts)}. Nothing was applied, and the run's work is kept.`,
      'Put your changes to those files aside, as with "git stash", and apply again.',
    );
  const due = steps.filter(({ owners, result }) => !isSame(owners!, result!));
  for (const { path, result } of due.toSorted((one, other) => Number(!other.result) - Number(!one.result)))
    write(top, path, result!);
  // Also above files that are gone already, as a killed try leaves them.
  for (const path of deleted) removeEmptyFolders(top, foldersAbove(path));
  recordOf(COPY.work)(['update-ref', BASE, changes.tree]);
  return changes;
}
