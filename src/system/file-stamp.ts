import type { BigIntStats } from 'node:fs';

/** Changes whenever the file does. The change time is included because a program can set the other back. */
export function fileStamp(stats: BigIntStats): string {
  return `${stats.ino}:${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}`;
}

export function sizeInStamp(stamp: string): number {
  return Number(stamp.split(':')[1]);
}

export function modifiedInStamp(stamp = ''): number {
  return Number(stamp.split(':')[2] ?? 0);
}
