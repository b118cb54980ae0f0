import { hash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { type ChangedFile, type Changes, COPY, COPY_LIMITS } from '../../protocol/copies.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { BASE, line, listed, listing, record, recordOf, unrecorded } from './git.ts';

/** A file at one time. `ABSENT` is the mode of one that is not there. */
export interface Version {
  mode: string;
  object: string;
}
export const ABSENT = '000000';

export interface Comparison extends Changes {
  tree: string;
  files: (ChangedFile & { before: Version; after: Version })[];
}

const tooLarge = (): NuncioError =>
  new NuncioError(
    'diff-too-large',
    `The run's changes are over ${COPY_LIMITS.changedFiles} files or ${COPY_LIMITS.patchBytes / 1024 ** 2} MiB, too many to review.`,
    'Have the agent remove or ignore what it generated, with "nuncio runs send".',
  );

/** Records the copy's files as they are now, and returns their tree. The agent's own repository has no say. */
export function snapshot(): string {
  const git = recordOf(COPY.work);
  // Jobs on one copy take turns, so a lock is one that a kill left.
  for (const name of ['index', BASE]) rmSync(`${COPY.record}/${name}.lock`, { force: true });
  // What was added since the base, and is ignored by now, must drop out again.
  git(['read-tree', '--reset', '-i', BASE]);
  const differing = (filter: string): string[] =>
    listed(git(['diff-files', '-z', '--name-only', '--ignore-submodules', `--diff-filter=${filter}`]));
  git(['update-index', '--force-remove', '-z', '--stdin'], listing(differing('D')));
  const added = unrecorded(COPY.work);
  if (added.length > COPY_LIMITS.changedFiles) throw tooLarge();
  record(COPY.work, [...differing('d'), ...added]);
  return line(git(['write-tree']));
}

export const compare = (): Comparison => between(line(recordOf(COPY.work)(['rev-parse', BASE])), snapshot());

export function between(base: string, tree: string): Comparison {
  const git = recordOf(COPY.work);
  const difference = (form: string[], maxBuffer = Infinity): Buffer =>
    git(['diff-tree', '-r', '--ignore-submodules=none', ...form, base, tree], { maxBuffer });
  const counts = listed(difference(['-z', '--numstat']));
  if (counts.length > COPY_LIMITS.changedFiles) throw tooLarge();
  const binary = new Set(counts.filter((count) => count.startsWith('-')).map((count) => count.slice(4)));
  const entries = String(difference(['-z', '--raw'])).matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g);
  const files = [...entries].map(([, oldMode = '', mode = '', oldObject = '', object = '', path = '']) => ({
    path,
    change:
      oldMode === ABSENT ? ('added' as const) : mode === ABSENT ? ('deleted' as const) : ('changed' as const),
    mode,
    isBinary: binary.has(path),
    before: { mode: oldMode, object: oldObject },
    after: { mode, object },
  }));
  try {
    const patch = String(difference(['--patch'], COPY_LIMITS.patchBytes));
    return { tree, files, patch, fingerprint: hash('sha256', `${base} ${tree} ${patch}`).slice(0, 32) };
  } catch (error) {
    throw error instanceof RangeError ? tooLarge() : error;
  }
}
