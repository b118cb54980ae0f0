import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { asNuncioError, NuncioError } from '../protocol/errors.ts';
import { confine } from './confine.ts';
import { checkModelFile, findModelServer } from './model-server.ts';
import { REPORTS } from './probe.ts';
import { bundlePath, findBubblewrap, findQueueServer } from './programs.ts';
import { hiddenFrom, mountsOf, type Places, type Role, ROLE_NAMES, ROLES } from './roles.ts';
import { describeScanPrograms } from './scan-programs.ts';

export interface Finding {
  name: string;
  ok: boolean;
  detail: string;
  fix?: string;
}

/** Checks the requirements, and runs each role's probe in a sandbox of its own beside any running node. */
export async function diagnose(places: Places, modelFile = ''): Promise<Finding[]> {
  using standIn = mkdtempDisposableSync(join(tmpdir(), 'nuncio-doctor-'));
  const checkSandbox = (role: Role): Promise<Finding> =>
    check(`${role} sandbox`, () => probe(role, places, standIn.path));
  return await Promise.all([
    check('node', () => `${process.version} at ${process.execPath}`),
    check('bubblewrap', () => describeProgram(findBubblewrap(), 'bwrap')),
    check('valkey', () => describeProgram(findQueueServer(), 'valkey-server')),
    check('scans', describeScanPrograms),
    ...ROLE_NAMES.map(checkSandbox),
    ...(modelFile ? [check('model', () => describeModel(modelFile)), checkSandbox('model')] : []),
  ]);
}

async function check(name: string, examine: () => string | Promise<string>): Promise<Finding> {
  try {
    return { name, ok: true, detail: await examine() };
  } catch (error) {
    const { message, hint } = asNuncioError(error);
    return { name, ok: false, detail: message, fix: hint };
  }
}

async function describeModel(file: string): Promise<string> {
  checkModelFile(file);
  return `${file}, served by ${await findModelServer()}`;
}

function describeProgram(path: string, argv0: string): string {
  const { status, stdout } = spawnSync(path, ['--version'], { argv0, encoding: 'utf8', timeout: 10_000 });
  if (status !== 0)
    throw new NuncioError('sandbox-unavailable', `${path} does not run.`, 'Install it again.');
  return `${/\d+(\.\d+)+/.exec(stdout)?.[0] ?? 'unknown version'} at ${path}`;
}

async function probe(role: Role, places: Places, standIn: string): Promise<string> {
  // A node that has never run lacks its working folders, and a check should not make them.
  const mounts = mountsOf(role, places).map((mount) =>
    mount.folder === 'vault' || existsSync(mount.outside) ? mount : { ...mount, outside: standIn },
  );
  const { ended } = await confine({
    role,
    places,
    mounts,
    bundle: bundlePath('sandbox'),
    bundleArguments: [role],
    readyLine: REPORTS.confined,
    onOutput: () => {},
    signal: new AbortController().signal,
  });
  await ended;
  const tried = Object.entries(hiddenFrom(role, places)).filter(([, path]) => existsSync(path));
  const unreachable = [...(ROLES[role].network ? [] : ['the network']), ...tried.map(([name]) => name)];
  return `cannot reach ${['other processes', ...unreachable].join(', ')}`;
}
