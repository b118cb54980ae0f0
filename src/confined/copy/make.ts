import { cpSync, lstatSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { COPY, type CopyJobs, type CopyLayout, HISTORIES } from '../../protocol/copies.ts';
import { isBeneath } from '../../system/real-path.ts';
import {
  holdsOnlyCertificates,
  isNamedAsSecret,
  isVirtualEnvironment,
} from '../../system/sensitive-paths.ts';
import { fill } from './fill.ts';
import {
  BASE,
  exists,
  gitIn,
  line,
  listed,
  listing,
  NEW_FILES,
  openRecord,
  record,
  recordOf,
  START,
  unrecorded,
} from './git.ts';

/** The rest of a repository's config may hold credentials. */
const KEPT_SETTINGS = String.raw`^core\.(hookspath|autocrlf|eol|filemode)$`;
const COMMITTER = { GIT_COMMITTER_NAME: 'Nuncio', GIT_COMMITTER_EMAIL: 'node' };
const PACKAGE_FOLDERS = new Set(['node_modules', 'vendor', '.yarn']);

interface Repository {
  folder: string;
  tracked: string[];
  untracked: string[];
  /** Git's entry for each tracked file that it takes for unchanged: its mode and its object. */
  unchanged: Map<string, string>;
  /** The git folder that its worktrees share, and the objects in it. */
  common: string;
  history: string;
}

const isRepository = (folder: string): boolean =>
  lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === true && exists(join(folder, '.git'));

/** The repository, and then its submodules and any others inside it. */
function repositoriesFrom(folder: string): Repository[] {
  const git = gitIn(folder);
  const entries = listed(git(['ls-files', '-z', '--stage']));
  const pathOf = (entry: string): string => entry.slice(entry.indexOf('\t') + 1);
  const pathsOf = (isModule: boolean): string[] =>
    entries.filter((entry) => entry.startsWith('160000') === isModule).map(pathOf);
  const others = listed(git(NEW_FILES));
  const inner = [...pathsOf(true), ...others.filter((path) => path.endsWith('/'))];
  const differing = (filter: string): string[] =>
    listed(git(['diff-files', '-z', '--name-only', `--diff-filter=${filter}`, '--ignore-submodules']));
  // A tracked file may have made way for a folder, or its folder for a link.
  const gone = new Set(differing('D'));
  const unchanged = new Map(entries.map((entry) => [pathOf(entry), entry.slice(0, entry.indexOf('\t') - 2)]));
  for (const path of differing('d')) unchanged.delete(path);
  const common = resolve(folder, line(git(['rev-parse', '--git-common-dir'])));
  return [
    {
      folder,
      tracked: pathsOf(false).filter((path) => !gone.has(path)),
      untracked: others.filter((path) => !path.endsWith('/')),
      unchanged,
      common,
      history: realpathSync(join(common, 'objects')),
    },
    ...inner
      .map((path) => resolve(folder, path))
      .filter(isRepository)
      .flatMap(repositoriesFrom),
  ];
}

/** Gives the copy a repository of its own, on the run's branch, which reads the history from the owner's. */
function branchOff(
  { folder, common: from, history }: Repository,
  copy: string,
  branch: string,
  number: number,
  secrets: string[],
) {
  const owners = gitIn(folder);
  const format = line(owners(['rev-parse', '--show-object-format']));
  const to = join(copy, '.git');
  mkdirSync(copy, { recursive: true });
  const git = gitIn(copy, { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(history) });
  git(['init', '--quiet', '--template=', `--object-format=${format}`, `--initial-branch=${branch}`]);
  for (const name of ['hooks', 'shallow', 'info/exclude'].filter((each) => exists(join(from, each))))
    cpSync(join(from, name), join(to, name), { recursive: true, verbatimSymlinks: true });
  const refs = ['refs/heads', 'refs/tags', 'refs/remotes'];
  writeFileSync(
    join(to, 'packed-refs'),
    owners(['for-each-ref', '--format=%(objectname) %(refname)', ...refs]),
  );
  const settings = listed(owners(['config', '-z', '--local', '--get-regexp', KEPT_SETTINGS], { also: 1 }));
  for (const setting of settings) git(['config', ...`${setting}\ntrue`.split('\n', 2)]);
  const head = line(owners(['rev-parse', '--quiet', '--verify', 'HEAD'], { also: 1 }));
  if (head) {
    git(['update-ref', 'HEAD', head], { env: COMMITTER });
    git(['read-tree', 'HEAD']);
    // A file such as `.npmrc` comes as it was committed: a token that the owner has added since stays behind.
    if (secrets.length > 0)
      git(['checkout-index', '--quiet', '-z', '--stdin'], { ...listing(secrets), also: 1 });
  }
  writeFileSync(join(to, 'objects/info/alternates'), `${HISTORIES}/${number}\n`);
  const hooks = settings.find((setting) => setting.startsWith('core.hookspath\n'))?.split('\n')[1];
  return { history, hooks: hooks && resolve(folder, hooks) };
}

/** The ignored folders that the project's tools need. They are too large to copy. */
function dependenciesOf(top: string, files: string[], hooks: (string | undefined)[]): string[] {
  const copied = new Set(['.']);
  for (const file of files) for (let at = dirname(file); !copied.has(at); at = dirname(at)) copied.add(at);
  return [...copied].flatMap((folder) =>
    (exists(join(top, folder)) ? readdirSync(join(top, folder), { withFileTypes: true }) : [])
      .filter((entry) => entry.isDirectory() && !copied.has(join(folder, entry.name)))
      .map(({ name }) => join(top, folder, name))
      .filter(
        (path) => PACKAGE_FOLDERS.has(basename(path)) || isVirtualEnvironment(path) || hooks.includes(path),
      ),
  );
}

/** Notes the start, and what the copy borrows. */
function finish(top: string, files: string[], branched: ReturnType<typeof branchOff>[]): CopyLayout {
  const copy = recordOf(COPY.work);
  const tree = line(copy(['write-tree']));
  for (const ref of [BASE, START]) copy(['update-ref', ref, tree]);
  const dependencies = dependenciesOf(
    top,
    files,
    branched.map(({ hooks }) => hooks),
  ).filter(
    // A commit from the forge may have a file or a link by that name.
    (path) => !lstatSync(join(COPY.work, relative(top, path)), { throwIfNoEntry: false }),
  );
  const literal = (path: string): string =>
    `/${relative(top, path).replaceAll(/[\\*?[]/g, String.raw`\$&`)}/\n`;
  writeFileSync(join(COPY.record, 'info/exclude'), dependencies.map(literal).join(''));
  return { top, histories: branched.map(({ history }) => history), dependencies };
}

/** Checks out a commit that was fetched. The copy's own repository gets its history, and nothing of the owner's. */
function checkOut(top: string, branch: string, commit: string): CopyLayout {
  const [copy, git] = [recordOf(COPY.work), gitIn(COPY.work)];
  copy(['read-tree', commit]);
  copy(['checkout-index', '--all', '--index']);
  git(['init', '--quiet', '--template=', `--initial-branch=${branch}`]);
  for (const name of ['objects', 'shallow', 'refs/remotes'].filter((each) => exists(join(COPY.record, each))))
    cpSync(join(COPY.record, name), join(COPY.work, '.git', name), { recursive: true });
  git(['update-ref', 'HEAD', commit], { env: COMMITTER });
  git(['read-tree', 'HEAD']);
  return finish(top, listed(copy(['ls-files', '-z'])), []);
}

/** Copies the owner's files as they are now, without those that are ignored or secret. */
export function make({ top: around, workspace, branch, omitted, commit }: CopyJobs['make']): CopyLayout {
  mkdirSync(COPY.work);
  openRecord();
  if (commit) return checkOut(around, branch, commit);

  const found = isRepository(around) ? repositoriesFrom(around) : [];
  const within = `${relative(around, workspace)}/`;
  // A folder that the repository around it knows nothing of is a project by itself.
  const repositories =
    within === '/' || found[0]?.tracked.some((path) => path.startsWith(within)) ? found : [];
  const top = repositories.length > 0 ? around : workspace;
  const fromTop = (folder: string, paths: string[]): string[] =>
    folder === top ? paths : paths.map((path) => join(relative(top, folder), path));
  const isSecret = (path: string): boolean =>
    isNamedAsSecret(path) && !holdsOnlyCertificates(join(top, path));
  const left = new Set(omitted.filter((path) => isBeneath(top, path)).map((path) => relative(top, path)));
  const files = (
    repositories.length > 0
      ? repositories.flatMap(({ folder, tracked, untracked }) => fromTop(folder, [...tracked, ...untracked]))
      : unrecorded(top)
  ).filter((path) => !isSecret(path) && !left.has(path));
  fill(top, files, repositories[0]);

  const branched = repositories.map((repository, number) => {
    const { folder, tracked } = repository;
    const secrets = tracked.filter((path) => isSecret(fromTop(folder, [path])[0]!));
    const made = branchOff(repository, join(COPY.work, relative(top, folder)), branch, number, secrets);
    if (secrets.length > 0) record(COPY.work, fromTop(folder, secrets));
    return made;
  });
  return finish(top, files, branched);
}
