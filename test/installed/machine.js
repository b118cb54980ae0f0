import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { cacheFolder, ROOT } from '../../bin/common.js';

const FOLDERS = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));

function majorIn(folder) {
  const node = join(folder, 'node');
  return existsSync(node)
    ? Number.parseInt(execFileSync(node, ['-p', 'process.versions.node']), 10)
    : undefined;
}

/** The folder that holds that release of Node and its npm. One that the machine lacks is fetched. */
function folderOfNode(major) {
  const prefix = join(cacheFolder(), 'test-toolchain', `nodejs-${major}`);
  const found = [...FOLDERS, join(prefix, 'bin')].find((folder) => majorIn(folder) === major);
  if (found) return found;
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  execFileSync('micromamba', [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    ...channel,
    `nodejs=${major}`,
  ]);
  return join(prefix, 'bin');
}

/** A user's shell in `folder`, whose `node` is that release and whose npm installs into `prefix`. */
export function makeMachine(folder, major) {
  const prefix = join(folder, 'prefix');
  const programs = join(prefix, 'bin');
  mkdirSync(programs, { recursive: true });
  const source = folderOfNode(major);
  for (const name of ['node', 'npm']) symlinkSync(join(source, name), join(programs, name));
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_|NUNCIO_|NODE_OPTIONS)/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    PATH: [programs, ...FOLDERS].join(delimiter),
    npm_config_prefix: prefix,
    npm_config_prefer_offline: 'true',
    NUNCIO_HOME: join(folder, 'home'),
    NUNCIO_MODELS_DIR: join(folder, 'models'),
    NUNCIO_PASSPHRASE_FILE: join(folder, 'passphrase'),
  };
  const run = async (program, words, input = '') => {
    const running = promisify(execFile)(program, words, { cwd: folder, env });
    running.child.stdin.on('error', () => {}).end(input);
    return (await running).stdout;
  };
  return { folder, env, run, installed: join(prefix, 'lib', 'node_modules', 'nuncio') };
}

/** The words of the README's install command, between `npm` and what it installs. */
export function installWords() {
  return /^npm (install --global .*) \S+$/m.exec(readFileSync(join(ROOT, 'README.md'), 'utf8'))[1].split(' ');
}

export function packTarball(folder) {
  const listing = execFileSync('npm', ['pack', '--json', '--pack-destination', folder], { cwd: ROOT });
  return join(folder, JSON.parse(listing)[0].filename);
}

/** A repository of the files as they are now, committed or not. Returns its URL. */
export function makeRepository(folder) {
  const listing = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: ROOT,
    encoding: 'utf8',
  });
  for (const path of listing.split('\0').filter((each) => each && existsSync(join(ROOT, each)))) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    cpSync(join(ROOT, path), join(folder, path));
  }
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.org', '-c', 'commit.gpgsign=false'];
  for (const words of [['init'], ['add', '.'], [...author, 'commit', '--message', 'Snapshot']])
    execFileSync('git', words, { cwd: folder, stdio: 'pipe' });
  return `git+file://${folder}`;
}
