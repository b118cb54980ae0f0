import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { NuncioError } from '../protocol/errors.ts';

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
