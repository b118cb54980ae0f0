import { openSync } from 'node:fs';
import { basename, dirname } from 'node:path';

const openFolders = new Map<string, number>();

/** A socket address holds about 100 bytes, so a socket in a deep folder is named through an open handle. */
export function socketAddress(path: string): string {
  if (Buffer.byteLength(path) < 100) return path;
  const folder = dirname(path);
  const handle = openFolders.get(folder) ?? openSync(folder, 'r');
  openFolders.set(folder, handle);
  return `/proc/self/fd/${handle}/${basename(path)}`;
}
