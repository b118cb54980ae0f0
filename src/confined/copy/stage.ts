import { rmSync } from 'node:fs';
import { COPY, type CopyAnswer, type CopyJobs } from '../../protocol/copies.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { foldersAbove, merged, named, recorded } from './apply.ts';
import { ABSENT, between, snapshot, type Version } from './compare.ts';
import { line, listed, listing, recordOf, START } from './git.ts';

const INDEX = `${COPY.record}/staged-index`;

const isSame = (one: Version, other: Version): boolean =>
  one.mode === other.mode && (one.mode === ABSENT || one.object === other.object);

/**
 * Makes one commit of the run's changes, on top of a commit from the forge. Only what the run changed is carried
 * over, so neither the agent's history nor what the owner had not pushed is in it.
 */
export function stage({ onto, since = START, message, author }: CopyJobs['stage']): CopyAnswer<'stage'> {
  const git = recordOf(COPY.work);
  const tree = snapshot();
  const { files } = between(since, tree);
  const theirs = new Map(
    listed(git(['ls-tree', '-r', '-z', onto])).map((entry) => {
      const [, mode = '', object = '', path = ''] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(entry)!;
      return [path, { mode, object }];
    }),
  );
  const deleted = new Set(files.filter(({ mode }) => mode === ABSENT).map(({ path }) => path));

  function resultOf(path: string, before: Version, after: Version): Version | undefined {
    const present = theirs.get(path) ?? { mode: ABSENT, object: '' };
    if (foldersAbove(path).some((folder) => theirs.has(folder) && !deleted.has(folder))) return undefined;
    if (isSame(present, before) || isSame(present, after)) return after;
    const content = present.mode !== '160000' && merged(recorded(before), recorded(present), recorded(after));
    if (!content) return undefined;
    return {
      mode: content.mode,
      object: line(git(['hash-object', '-w', '--stdin'], { input: content.bytes })),
    };
  }

  const steps = files.map(({ path, before, after }) => ({ path, result: resultOf(path, before, after) }));
  const conflicts = steps.filter(({ result }) => !result).map(({ path }) => path);
  if (conflicts.length > 0)
    throw new NuncioError(
      'conflict',
      `The run's changes do not fit the branch on the forge, in ${named(conflicts)}. Nothing was sent.`,
      'If they build on work of yours that is not there, push that first, and name its branch with --base.',
    );
  const env = { GIT_INDEX_FILE: INDEX };
  for (const path of [INDEX, `${INDEX}.lock`]) rmSync(path, { force: true });
  git(['read-tree', onto], { env });
  const entries = steps.map(({ path, result }) => `${result!.mode} ${result!.object}\t${path}`);
  git(['update-index', '-z', '--index-info'], { env, ...listing(entries) });
  const staged = line(git(['write-tree'], { env }));
  const changes = between(onto, staged);
  const identity = {
    GIT_AUTHOR_NAME: author,
    GIT_AUTHOR_EMAIL: `${author}@nuncio.invalid`,
    GIT_COMMITTER_NAME: 'Nuncio',
    GIT_COMMITTER_EMAIL: 'node@nuncio.invalid',
  };
  const commit =
    changes.files.length === 0
      ? onto
      : line(git(['commit-tree', '-p', onto, staged], { env: identity, input: `${message}\n` }));
  return { ...changes, tree, commit };
}
