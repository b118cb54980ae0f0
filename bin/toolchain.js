import { cacheFolder, require, ROOT, say, SetupError, withLock } from './common.js';

const {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} = require('node:fs');
const { delimiter, dirname, isAbsolute, join } = require('node:path');
const spawnSync = (...args) => require('node:child_process').spawnSync(...args);

const OLDEST_NODE = 24;
const OLDEST_REDIS = 7;
const BUILDS = { 'llama.cpp': '=cpu*' };
const PINNED = JSON.parse(readFileSync(join(ROOT, 'infra', 'toolchain.json'), 'utf8'));

/** Puts Node, Valkey and bubblewrap on PATH, fetching those that the system lacks. Returns the Node to use. */
export async function prepareToolchain() {
  if (process.platform !== 'linux') {
    throw new SetupError('Nuncio needs Linux for its sandboxes. Run it in a Linux virtual machine or WSL 2.');
  }
  // Runs work with the owner's programs, not with these.
  process.env.NUNCIO_OWNERS_PATH ??= process.env.PATH;
  let node = findNode();
  const found = { nodejs: node, 'valkey-server': findQueueServer(), bubblewrap: onPath('bwrap')[0] };
  const missing = Object.keys(found).filter((name) => !found[name]);
  if (missing.length > 0) {
    try {
      const programs = join(await fetchOnce(missing), 'bin');
      prependToPath(programs);
      node ??= join(programs, 'node');
    } catch (error) {
      const message = `${error.message}\n${installCommands(missing)}`;
      if (!node) throw new SetupError(message);
      // `doctor` and `--help` need only Node, and `up` refuses by itself.
      say(message);
    }
  }
  const first = onPath('node')[0];
  if (!first || realpathSync(first) !== realpathSync(node)) prependToPath(dirname(node));
  return node;
}

/** Only a node that is given a model file needs it, so it is no part of the toolchain above. */
export async function prepareModelServer() {
  return onPath('llama-server')[0] ?? join(await fetchOnce(['llama.cpp']), 'bin', 'llama-server');
}

/** Only a vault with scans needs them. Returns the folder of those that the system lacks, once they are fetched. */
export async function prepareScanPrograms(folder, mayFetch) {
  const programs = { tesseract: 'tesseract', poppler: 'pdftoppm' };
  const missing = Object.keys(programs).filter((name) => !onPath(programs[name])[0]);
  const isFetched = existsSync(join(prefixOf(missing, folder), '.complete'));
  return isFetched || mayFetch ? join(await fetchOnce(missing, folder), 'bin') : undefined;
}

function prependToPath(folder) {
  process.env.PATH = [folder, process.env.PATH].filter(Boolean).join(delimiter);
}

function onPath(name) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name)).filter(isExecutable);
}

function isExecutable(path) {
  try {
    if (!existsSync(path)) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function majorVersion(program) {
  const { stdout } = spawnSync(program, ['--version'], { encoding: 'utf8' });
  return Number(/v=?(\d+)\./.exec(stdout ?? '')?.[1]);
}

function findNode() {
  if (Number.parseInt(process.versions.node, 10) >= OLDEST_NODE) return process.execPath;
  const others = new Set(onPath('node').map((path) => realpathSync(path)));
  others.delete(process.execPath);
  return [...others].find((path) => majorVersion(path) >= OLDEST_NODE);
}

function findQueueServer() {
  const [valkey] = onPath('valkey-server');
  if (valkey) return valkey;
  const [redis] = onPath('redis-server');
  return redis && isNewEnough(redis) ? redis : undefined;
}

/** Asking takes a process, so a yes is remembered for as long as the program's file stays the same. */
function isNewEnough(redis) {
  const { ino, ctimeMs } = statSync(redis);
  const memo = join(cacheFolder(), `redis-${OLDEST_REDIS}-${ino}-${ctimeMs}`);
  if (existsSync(memo)) return true;
  if (!(majorVersion(redis) >= OLDEST_REDIS)) return false;
  try {
    writeFileSync(memo, '');
  } catch {
    // Without a cache folder it is asked each time.
  }
  return true;
}

function specifications(names) {
  return names.map((name) => `${name}=${PINNED[name]}${BUILDS[name] ?? ''}`);
}

function prefixOf(names, folder) {
  return join(folder, names.map((name) => `${name}-${PINNED[name]}`).join('_'));
}

export async function fetchOnce(names, folder = join(cacheFolder(), 'toolchain')) {
  const prefix = prefixOf(names, folder);
  const complete = join(prefix, '.complete');
  if (existsSync(complete)) return prefix;

  const wanted = specifications(names).join(', ');
  const micromamba = onPath('micromamba')[0] ?? process.env.MAMBA_EXE;
  if (!micromamba) throw new SetupError(`this system lacks ${wanted}, and has no micromamba to fetch with.`);
  await withLock(prefix, () => {
    if (existsSync(complete)) return;
    say(`fetching ${wanted} from conda-forge into ${prefix} (only this once)`);
    rmSync(prefix, { recursive: true, force: true });
    mkdirSync(dirname(prefix), { recursive: true, mode: 0o700 });
    const places = ['--root-prefix', join(cacheFolder(), 'micromamba'), '--prefix', prefix];
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    const command = ['create', '--yes', '--quiet', ...places, ...channel, ...specifications(names)];
    const { status } = spawnSync(micromamba, command, { stdio: ['ignore', 2, 2] });
    if (status !== 0) throw new SetupError(`micromamba could not fetch ${wanted}.`);
    writeFileSync(complete, '');
  });
  return prefix;
}

function installCommands(names) {
  const packages = names.filter((name) => name !== 'nodejs').join(' ');
  const lines = ['Install what is missing, then run this again.'];
  if (names.includes('nodejs')) lines.push(`  Node, with nvm:  nvm install ${OLDEST_NODE}`);
  if (packages) {
    lines.push(
      `  Debian, Ubuntu:  sudo apt-get install ${packages.replace('valkey-server', 'redis-server')}`,
      `  Fedora:          sudo dnf install ${packages.replace('valkey-server', 'valkey')}`,
      `  Arch:            sudo pacman -S ${packages.replace('valkey-server', 'valkey')}`,
    );
  }
  lines.push(
    `  With conda:      conda create -n nuncio -c conda-forge ${specifications(names).join(' ')} && conda activate nuncio`,
  );
  return lines.join('\n');
}
