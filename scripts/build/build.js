import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ROOT, say, SetupError, withLock } from '../../bin/common.js';
import { buildPage, nativeFiles, queuePageFiles } from './assets.js';
import { BUNDLED_PACKAGES, noticesFor, packagesOf } from './packages.js';
import { QUICK_START } from './quick-start.js';
import { isBuilt, STAMP, stampOf } from './stamp.js';

const SOURCE = join(ROOT, 'src');
const DIST = join(ROOT, 'dist');
const LOCKFILE = join(ROOT, 'package-lock.json');

/** Bundled CommonJS packages call `require` for Node's own modules. */
const REQUIRE_SHIM =
  "import { createRequire as createBundleRequire } from 'node:module'; const require = createBundleRequire(import.meta.url);";

/** BullMQ's other back ends and an optional native add-on, none of which is loaded. */
const LEFT_OUT = ['pg', '@valkey/valkey-glide', 'msgpackr-extract'];

export async function buildIfStale() {
  await withLock(ROOT, async () => {
    if (isBuilt()) return;
    const sources = sourcePaths();
    const stamp = stampOf(sources);
    const entries = Object.entries(entryPoints());
    const only = (isQuick) =>
      Object.fromEntries(entries.filter(([name]) => ['cli', 'hook'].includes(name) === isQuick));
    const bundled = [
      ...(await bundle(only(true), DIST, QUICK_START)),
      ...(await bundle(only(false), DIST)),
      ...(await writePage('console')),
      ...(await writePage('guest')),
    ];
    const native = nativeFiles(Object.keys(entryPoints()), DIST);
    writeAll(
      native.filter(({ path, contents }) => !existsSync(path) || !contents.equals(readFileSync(path))),
    );
    const packages = packagesOf([...bundled, ...native.map(({ source }) => source)]);
    writeAtomically(join(DIST, 'THIRD-PARTY-NOTICES.txt'), noticesFor(packages));
    writeAtomically(
      BUNDLED_PACKAGES,
      JSON.stringify(packages.map(({ name, version }) => ({ name, version }))),
    );
    writeAtomically(STAMP, JSON.stringify({ sources, stamp, bundles: Object.keys(entryPoints()) }));
  });
}

export async function ensureDependencies() {
  if (dependenciesMatchLockfile()) return;
  await withLock(ROOT, () => {
    if (dependenciesMatchLockfile()) return;
    say('installing dependencies with npm ci');
    const flags = ['--include=dev', '--include=optional', '--ignore-scripts', '--no-audit', '--no-fund'];
    // An `npm install --global` that is preparing this checkout hands its own settings down.
    const here = ['--global=false', '--location=project', '--prefix', ROOT];
    const { status } = spawnSync('npm', ['ci', ...flags, ...here], { cwd: ROOT, stdio: ['ignore', 2, 2] });
    if (status !== 0) throw new SetupError(`npm ci failed. Run it in ${ROOT}, then try again.`);
  });
}

function dependenciesMatchLockfile() {
  // npm writes this file last, so an install that was cut short lacks it.
  if (!existsSync(join(ROOT, 'node_modules', '.package-lock.json'))) return false;
  return Object.entries(readJson(LOCKFILE).packages).every(
    ([path, entry]) => path === '' || !isNeeded(path, entry) || installedVersion(path) === entry.version,
  );
}

function installedVersion(path) {
  const manifest = join(ROOT, path, 'package.json');
  return existsSync(manifest) ? readJson(manifest).version : undefined;
}

function readJson(path) {
  return JSON.parse(readFileSync(path, 'utf8'));
}

/** An older Node's npm silently drops native packages whose `engines` exclude it, so those count too. */
function isNeeded(path, { optional, os, cpu }) {
  if (!optional) return true;
  return Boolean(os?.includes(process.platform) && cpu?.includes(process.arch) && !path.includes('musl'));
}

/** Each main.ts becomes a bundle that is named after its folder. */
function entryPoints() {
  const mains = readdirSync(SOURCE, { recursive: true }).filter((path) => basename(path) === 'main.ts');
  return Object.fromEntries(mains.map((path) => [basename(dirname(path)), join(SOURCE, path)]));
}

function sourcePaths() {
  const inFolders = ['src', 'scripts/build'].flatMap((folder) => [
    folder,
    ...readdirSync(join(ROOT, folder), { recursive: true }).map((path) => join(folder, path)),
  ]);
  return ['package-lock.json', 'package.json', ...inFolders];
}

/** Makes each entry one self-contained file, so that a sandbox mounts nothing else. Returns the files that went in. */
export async function bundle(entries, folder, plugins = []) {
  const { build } = await import('esbuild');
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: entries,
    outdir: folder,
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node24',
    // A process keeps its source in memory, at two bytes a character if one comment has a curly quote.
    minifyWhitespace: true,
    lineLimit: 160,
    plugins,
    banner: { js: REQUIRE_SHIM },
    external: [...LEFT_OUT, 'onnxruntime-node'],
    logLevel: 'error',
    metafile: true,
    write: false,
  }).catch(() => {
    throw new SetupError('the sources could not be bundled.');
  });
  writeAll(outputFiles);
  return Object.keys(metafile.inputs);
}

async function writePage(name) {
  const [source, folder] = [join(SOURCE, 'clients', name), join(DIST, name)];
  if (!existsSync(source)) return [];
  const { files, inputs } = await buildPage(source, folder).catch(() => {
    throw new SetupError(`the ${name}'s page could not be bundled.`);
  });
  rmSync(folder, { recursive: true, force: true });
  writeAll(files);
  if (name !== 'console') return inputs;
  writeAll(queuePageFiles(join(folder, 'queues')));
  return [...inputs, 'node_modules/@bull-board/ui/dist'];
}

function writeAll(files) {
  for (const file of files) {
    mkdirSync(dirname(file.path), { recursive: true });
    writeAtomically(file.path, file.contents);
  }
}

/** A running node may restart a process from this file at any moment. */
function writeAtomically(path, contents) {
  const draft = join(dirname(path), `.draft-${basename(path)}`);
  writeFileSync(draft, contents);
  renameSync(draft, path);
}
