import { chmodSync, mkdirSync } from 'node:fs';
import { IN_CONTAINERS } from '../protocol/containers.ts';
import { NuncioError } from '../protocol/errors.ts';
import { fileIdentity } from './probe.ts';
import { type Mount, mountsOf, type Places, type Role } from './roles.ts';

const MOUNT_CHECK_MS = 1000;

export function prepareMounts(role: Role, places: Places): Mount[] {
  const mounts = mountsOf(role, places);
  if (IN_CONTAINERS) return mounts;
  for (const { folder, outside } of mounts) {
    if (folder === 'models') makeModelsFolder(outside);
    else if (folder !== 'vault') {
      mkdirSync(outside, { recursive: true, mode: 0o700 });
      chmodSync(outside, 0o700);
    } else if (!fileIdentity(outside)) {
      throw new NuncioError('unusable-vault', `The vault ${outside} is missing.`, 'Put the folder back.');
    }
  }
  return mounts;
}

/** Mounted while it is still empty, so that models which arrive later are seen without a restart. */
function makeModelsFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch {
    // A download says so, if one is wanted.
  }
}

/** A mount keeps showing a folder that was deleted or swapped, so its process starts again on the new one. */
export function watchMounts(mounts: Mount[]): (run: AbortController) => void {
  const identities = (): string => mounts.map(({ outside }) => fileIdentity(outside)).join();
  const mounted = identities();
  return (run) => {
    if (run.signal.aborted) return;
    const timer = setInterval(() => identities() === mounted || run.abort(), MOUNT_CHECK_MS);
    run.signal.addEventListener('abort', () => clearInterval(timer));
  };
}
