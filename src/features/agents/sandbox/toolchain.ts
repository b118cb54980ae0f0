// A run builds and tests with the programs that the owner would use, and sees no more of the home folder than those.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { isBeneath } from '../../../system/real-path.ts';
import { smallText } from '../../../system/sensitive-paths.ts';

export const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'];

const PROGRAMS =
  `node npm npx pnpm yarn bun deno python python3 pip uv uvx poetry ruby bundle go cargo rustc java mvn gradle
  dotnet php composer zig elixir swift cc gcc clang make cmake just git rg mise asdf`.split(/\s+/);
/** The parts of an installation. Its `etc` and its dot files may hold a registry's token. */
const INSTALLED = 'bin lib lib64 libexec include share ssl pkg src conf boot go.env VERSION'.split(' ');
/** Version managers, by the variable that tells each where its installations are. */
const MANAGERS = {
  ASDF_DATA_DIR: '.asdf',
  MISE_DATA_DIR: '.local/share/mise',
  PYENV_ROOT: '.pyenv',
  RBENV_ROOT: '.rbenv',
  RUSTUP_HOME: '.rustup',
  UV_PYTHON_INSTALL_DIR: '.local/share/uv/python',
  VOLTA_HOME: '.volta',
};

export interface Toolchain {
  /** The folders of its PATH, in the owner's order. */
  path: string[];
  /** Single programs, by name, from folders that hold other things too. */
  tools: Record<string, string>;
  readable: string[];
  env: Record<string, string>;
}

const inHome = (variable: string, usual: string): string => process.env[variable] || join(homedir(), usual);

/** nvm and fnm switch versions in the shell, which a run does not have. */
function pinnedNode(folders: string[]): string[] {
  const files = folders.flatMap((folder) => [join(folder, '.nvmrc'), join(folder, '.node-version')]);
  const version = /^\s*v?(\d[\d.]*)/.exec(files.map(smallText).find(Boolean) ?? '')?.[1];
  const stores = {
    [join(inHome('NVM_DIR', '.nvm'), 'versions/node')]: 'bin',
    [join(inHome('FNM_DIR', '.local/share/fnm'), 'node-versions')]: 'installation/bin',
  };
  return Object.entries(stores).flatMap(([store, programs]) =>
    (version && existsSync(store) ? readdirSync(store) : [])
      .filter((name) => `${name}.`.startsWith(`v${version}.`))
      .toSorted(new Intl.Collator('en', { numeric: true }).compare)
      .slice(-1)
      .map((name) => join(store, name, programs)),
  );
}

/** `searchPath` is the owner's PATH. A virtual environment's Python is found through its `pyvenv.cfg`. */
export function toolchainFor(
  searchPath: string,
  workspace: string,
  top: string,
  dependencies: string[],
): Toolchain {
  const managers = Object.entries(MANAGERS)
    .map(([variable, usual]) => [variable, inHome(variable, usual)] as const)
    .filter(([, folder]) => existsSync(folder));
  const env = Object.fromEntries(managers.map(([variable, folder]) => [variable, realpathSync(folder)]));
  const toolchain: Toolchain = { path: [], tools: {}, readable: Object.values(env), env };
  const shown = [...SYSTEM_FOLDERS, top, ...toolchain.readable];
  const pythons = dependencies.flatMap(
    (folder) => /^home = (.+)/m.exec(smallText(join(folder, 'pyvenv.cfg')) ?? '')?.[1] ?? [],
  );
  const folders = [...pinnedNode([workspace, top]), ...searchPath.split(delimiter), ...pythons]
    .filter((folder) => isAbsolute(folder) && existsSync(folder))
    .map((folder) => realpathSync(folder));
  const taken = new Set<string>();
  for (const folder of new Set(folders)) {
    const programs = PROGRAMS.filter((name) => existsSync(join(folder, name)));
    const prefix = dirname(folder);
    const isInstallation =
      basename(folder) === 'bin' && !isBeneath(prefix, homedir()) && prefix !== join(homedir(), '.local');
    if (shown.some((each) => isBeneath(each, folder))) toolchain.path.push(folder);
    else if (isInstallation && programs.length > 0) {
      toolchain.path.push(folder);
      toolchain.readable.push(...INSTALLED.map((name) => join(prefix, name)).filter(existsSync));
    } else
      for (const name of programs.filter((each) => !taken.has(each)))
        toolchain.tools[name] = realpathSync(join(folder, name));
    for (const name of programs) taken.add(name);
  }
  return toolchain;
}
