import type { Block, Extract } from '../blocks.ts';
import { privateProperty } from '../private-marks.ts';

/** Whether a note's tags keep it from peers. */
export function hasPrivateTag(tags: string[]): boolean {
  return privateProperty('tags', tags) !== undefined;
}

/** Labels the whole file private, for a reason that ends "Private, because ...". */
export function madePrivate(extract: Extract, reason: string): Extract {
  return {
    ...extract,
    visible: [],
    labelText: 'sensitivity: private',
    caveat: `Private, because ${reason}.`,
  };
}

/** Where the file's own lines mean nothing to a reader, its paragraphs are counted. */
export function counted(blocks: Block[]): Block[] {
  return blocks.map((block, at) => ({ ...block, line: at + 1 }));
}

/** The day on this machine's calendar, as YYYY-MM-DD. */
export function dayOf(time: number, minutesBehind = new Date(time).getTimezoneOffset()): string | undefined {
  const date = new Date(time - minutesBehind * 60_000);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString().slice(0, 10);
}
