import { execFile } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, dirname, isAbsolute, join, normalize } from 'node:path';
import { promisify } from 'node:util';
import { NuncioError } from '../protocol/errors.ts';

/** A program with the folders that its shared libraries are in. */
export interface Program {
  path: string;
  libraries: string[];
}

export function findBubblewrap(): string {
  return findOnPath(['bwrap'], 'bubblewrap');
}

export function findQueueServer(): string {
  return findOnPath(['valkey-server', 'redis-server'], 'redis-server');
}

export function findGit(): string {
  const git = onPath(['git']);
  if (git) return git;
  throw new NuncioError(
    'sandbox-unavailable',
    "git is not installed, and a run's copy needs it.",
    'Install git.',
  );
}

export function onPath(names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  return found && realpathSync(found);
}

function findOnPath(names: string[], debianPackage: string): string {
  const found = onPath(names);
  if (found) return found;
  throw new NuncioError(
    'sandbox-unavailable',
    `${names.join(' or ')} is not installed.`,
    `Install it (Debian, Ubuntu: \`sudo apt-get install ${debianPackage}\`), or install micromamba and Nuncio will fetch it.`,
  );
}

const described = new Map<string, Promise<Program>>();

export function withLibraries(path: string): Promise<Program> {
  const program = described.get(path) ?? listLibraryFolders(path).then((libraries) => ({ path, libraries }));
  described.set(path, program);
  return program;
}

async function listLibraryFolders(path: string): Promise<string[]> {
  // ldd fails on a static program, which needs no folder.
  const listing = promisify(execFile)('ldd', [path], { env: { PATH: process.env.PATH } });
  const { stdout } = await listing.catch(() => ({ stdout: '' }));
  const files = stdout.match(/\/.*?(?= =>| \(0x)/g) ?? [];
  return [...new Set(files.flatMap((file) => [normalize(file), realpathSync(file)]).map(dirname))];
}

/** Bundles sit side by side in dist/, and this module is part of one unless it runs from source. */
export function bundlePath(name: string): string {
  const folder = import.meta.filename.endsWith('.ts') ? '../../dist' : '.';
  return join(import.meta.dirname, folder, `${name}.js`);
}

/** The one file of isolated-vm that the Tools process needs, found as the package itself finds it. */
export function findIsolateAddOn(): string {
  try {
    const entry = createRequire(import.meta.url).resolve('isolated-vm');
    const builds = createRequire(entry)('node-gyp-build') as { path(folder: string): string };
    return builds.path(dirname(entry));
  } catch {
    throw new NuncioError(
      'sandbox-unavailable',
      `isolated-vm is not installed, or has no build for Node ${process.versions.node} on this machine.`,
      'Run Nuncio with Node 24 or 26, on x64 or arm64.',
    );
  }
}
