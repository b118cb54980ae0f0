// An ordinary user has no cgroups to count on, and root is exempt from rlimits. So a run is watched from outside, which works for both.
import { readFileSync } from 'node:fs';
import { lstat, opendir, readdir, readFile, statfs } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../../protocol/time.ts';
import type { Settings } from '../../../store/settings.ts';

const MEGABYTE = 1024 * 1024;
const LOOK_EVERY_MS = 250;
const TICKS_PER_SECOND = 100;
const BUSY_SPELL_MS = 5 * SECOND;
const BETWEEN_WALKS = { leastMs: 5 * SECOND, mostMs: 5 * MINUTE, timesTheLast: 300 };
/** The node's own store needs room too. */
const SHARE_OF_FREE_SPACE = 0.9;

const megabytes = (bytes: number): string => `${Math.round(bytes / MEGABYTE).toLocaleString('en')} MB`;
const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);
const raising = (setting: string): string => `"nuncio config set runs.${setting} N" changes the limit.`;

export function memoryLimit(settings: Settings): number {
  const machines = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return settings.get('runs.memoryMegabytes') * MEGABYTE || Math.floor(machines / 2);
}

/** The last of the cores that the node may use. Nothing, where a run gets them all. */
export function coresFor(settings: Settings): number[] | undefined {
  const list = /^Cpus_allowed_list:\s*(.*)/m.exec(readFileSync('/proc/self/status', 'utf8'))![1]!;
  const all = list.split(',').flatMap((range) => {
    const [first = 0, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
  const cores = all.slice(-Math.ceil((all.length * settings.get('runs.cpuPercent')) / 100));
  return cores.length < all.length ? cores : undefined;
}

export interface Watched {
  /** The sandbox's own /proc, and its /dev/shm. */
  processes: string;
  sharedMemory: string;
  /** Where it writes, all on one file system. */
  folders: string[];
  since: number;
  cores: number[] | undefined;
}

/** One at a time, so that a crowd of processes does not fill the Core's thread pool. Some will have gone. */
async function readEach(processes: string, pids: string[], file: string): Promise<string[]> {
  const texts = [];
  for (const pid of pids) texts.push(await readFile(join(processes, pid, file), 'utf8').catch(() => ''));
  return texts;
}

const bytesOf = (texts: string[], field: string): number =>
  1024 * sum(texts.map((text) => Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(text)?.[1] ?? 0)));

/** The quick figure counts a page once for each process that shares it, so it only says when the exact one is needed. */
async function memoryOf(
  { processes, sharedMemory }: Watched,
  pids: string[],
  limit: number,
): Promise<number> {
  const { blocks, bfree, bsize } = await statfs(sharedMemory);
  const total = (texts: string[], own: string, shared: string, swapped: string): number =>
    bytesOf(texts, own) +
    bytesOf(texts, swapped) +
    Math.max(bytesOf(texts, shared), (blocks - bfree) * bsize);
  const atMost = total(await readEach(processes, pids, 'status'), 'RssAnon', 'RssShmem', 'VmSwap');
  if (atMost <= limit) return atMost;
  return total(await readEach(processes, pids, 'smaps_rollup'), 'Pss_Anon', 'Pss_Shmem', 'SwapPss');
}

/** With that of the children that each has waited for. */
async function processorMs({ processes }: Watched, pids: string[]): Promise<number> {
  const times = (stat: string) => stat.slice(stat.lastIndexOf(')')).split(' ').slice(12, 16).map(Number);
  return (sum((await readEach(processes, pids, 'stat')).flatMap(times)) * SECOND) / TICKS_PER_SECOND;
}

async function watchProcesses(
  settings: Settings,
  watched: Watched,
  signal: AbortSignal,
  onSlowed: (note: string) => void,
): Promise<string> {
  let { cores } = watched;
  let spell = { start: performance.now(), used: 0 };
  for (;;) {
    await setTimeout(LOOK_EVERY_MS, undefined, { signal });
    const pids = (await readdir(watched.processes)).filter((name) => /^\d+$/.test(name));
    const [most, limit] = [settings.get('runs.processes'), memoryLimit(settings)];
    if (pids.length > most)
      return `It had ${pids.length} processes, and may have ${most}. ${raising('processes')}`;
    const memory = await memoryOf(watched, pids, limit);
    if (memory > limit)
      return `It used ${megabytes(memory)} of memory, and may use ${megabytes(limit)}. ${raising('memoryMegabytes')}`;
    if (!cores || performance.now() - spell.start < BUSY_SPELL_MS) continue;
    const last = spell;
    spell = { start: performance.now(), used: await processorMs(watched, pids) };
    if (spell.used - last.used < 0.8 * cores.length * (spell.start - last.start)) continue;
    onSlowed(
      `It is held to ${cores.length} of the machine's cores, which it keeps busy. ${raising('cpuPercent')}`,
    );
    cores = undefined;
  }
}

/** The size of what has changed since then. Links are not followed, and a file with several names counts once. */
async function writtenSince(since: number, folders: string[], signal: AbortSignal): Promise<number> {
  const [waiting, linked] = [[...folders], new Set<number>()];
  let bytes = 0;
  for (let folder = waiting.pop(); folder; folder = waiting.pop()) {
    for await (const { name } of await opendir(folder).catch(() => [])) {
      signal.throwIfAborted();
      const stats = await lstat(join(folder, name)).catch(() => undefined);
      if (!stats || linked.has(stats.ino)) continue;
      if (stats.isDirectory()) waiting.push(join(folder, name));
      else if (stats.nlink > 1) linked.add(stats.ino);
      if (stats.ctimeMs >= since) bytes += stats.blocks * 512;
    }
  }
  return bytes;
}

/**
 * Walking is slow, so it waits until the disk has lost enough space for the run to be past its limit. What another
 * program deletes can hide that, so it also walks as often as is cheap.
 */
async function watchDisk(
  settings: Settings,
  { folders, since }: Watched,
  signal: AbortSignal,
): Promise<string> {
  const freeNow = () => statfs(folders[0]!).then(({ bavail, bsize }) => bavail * bsize);
  let free = await freeNow();
  const { leastMs, mostMs, timesTheLast } = BETWEEN_WALKS;
  let [atMost, due] = [0, performance.now() + leastMs];
  for (;;) {
    await setTimeout(LOOK_EVERY_MS, undefined, { signal });
    const before = free;
    free = await freeNow();
    atMost += Math.max(0, before - free);
    const limit = settings.get('runs.diskMegabytes') * MEGABYTE;
    const isTooMuch = (bytes: number): boolean =>
      bytes > Math.min(limit, SHARE_OF_FREE_SPACE * (free + bytes));
    if (!isTooMuch(atMost) && performance.now() < due) continue;
    const began = performance.now();
    atMost = await writtenSince(since, folders, signal);
    due = began + Math.min(mostMs, Math.max(leastMs, timesTheLast * (performance.now() - began)));
    if (atMost > limit)
      return `It wrote ${megabytes(atMost)}, and may write ${megabytes(limit)}. ${raising('diskMegabytes')}`;
    if (isTooMuch(atMost))
      return `It wrote ${megabytes(atMost)}, which leaves only ${megabytes(free)} on the disk.`;
  }
}

/** Resolves with the first limit that the run passes. Rejects once the signal is aborted, or the run cannot be watched. */
export function firstExcess(
  settings: Settings,
  watched: Watched,
  signal: AbortSignal,
  onSlowed: (note: string) => void,
): Promise<string> {
  return Promise.race([
    watchProcesses(settings, watched, signal, onSlowed),
    watchDisk(settings, watched, signal),
  ]);
}
