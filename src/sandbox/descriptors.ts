import { openSync, readdirSync, readFileSync } from 'node:fs';
import { unlessFailing } from '../system/unless-failing.ts';

const CLOSE_ON_EXEC = 0o2000000;

type Descriptor = 'pipe' | 'ignore' | number;

function isPassedOn(descriptor: number): boolean {
  const info = unlessFailing(() => readFileSync(`/proc/self/fdinfo/${descriptor}`, 'utf8'));
  const flags = /^flags:\s*(\d+)/m.exec(info ?? '')?.[1];
  return flags !== undefined && (Number.parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
}

let inherited: { descriptors: number[]; cover: number } | undefined;

/**
 * A sandbox's `stdio`. A file that the shell which started the node had open would reach it too, since Node keeps back
 * only the low descriptors and bubblewrap closes none. Each of those is covered with /dev/null.
 */
export function onlyDescriptors(wanted: Descriptor[]): Descriptor[] {
  inherited ??= {
    descriptors: readdirSync('/proc/self/fd').map(Number).filter(isPassedOn),
    cover: openSync('/dev/null', 'r'),
  };
  const { descriptors, cover } = inherited;
  const length = Math.max(wanted.length - 1, ...descriptors) + 1;
  return Array.from({ length }, (_, at) => wanted[at] ?? (descriptors.includes(at) ? cover : 'ignore'));
}
