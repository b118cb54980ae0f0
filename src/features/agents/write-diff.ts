import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { createPatch } from 'diff';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import { onDisk } from '../../system/real-path.ts';

const LARGEST_FILE_COMPARED = 1024 * 1024;
/** Comparing takes time to the square of the lines that moved. Those that only one text has cost nothing. */
const MOST_MOVED_LINES = 1200;
const DIFF_TIME_MS = 200;

type Write = Extract<ToolAction, { type: 'write' }>;
type Edit = NonNullable<Write['edits']>[number];

/** Empty where there is no file yet, and nothing where it cannot be compared. */
function presentText(file: string): string | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return '';
    return stats.isFile() && stats.size <= LARGEST_FILE_COMPARED ? readFileSync(file, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}

const signed = (sign: string, text: string): string[] =>
  text
    ? text
        .replace(/\n$/, '')
        .split('\n')
        .map((line) => sign + line)
    : [];

function linesOnlyIn(one: string, other: string): number {
  const others = new Set(other.split('\n'));
  return one.split('\n').filter((line) => !others.has(line)).length;
}

function diffBetween(before: string | undefined, after: string, movedLines = MOST_MOVED_LINES): string {
  if (before === undefined) return `The whole file becomes:\n${after}`;
  const patch =
    Math.max(before.length, after.length) <= LARGEST_FILE_COMPARED &&
    createPatch('', before, after, undefined, undefined, {
      maxEditLength: linesOnlyIn(before, after) + linesOnlyIn(after, before) + movedLines,
      timeout: DIFF_TIME_MS,
    });
  // Too much differs to find what stays, so all of the one goes and all of the other comes.
  if (!patch) return [...signed('-', before), ...signed('+', after)].join('\n');
  return before === after ? '' : patch.slice(patch.indexOf('\n@@') + 1).trimEnd();
}

/** Nothing, unless each edit's text is there as written and the result is small enough to compare. */
function edited(text: string, edits: Edit[]): string | undefined {
  for (const { before, after, everywhere } of edits) {
    if (!before || !text.includes(before)) return undefined;
    const places = everywhere ? text.split(before).length - 1 : 1;
    if (text.length + places * (after.length - before.length) > LARGEST_FILE_COMPARED) return undefined;
    text = everywhere ? text.replaceAll(before, () => after) : text.replace(before, () => after);
  }
  return text;
}

/** The text that a write leaves in the file at that real path, where the call says. */
export function textAfter({ content, edits, patch }: Write, path: string): string | undefined {
  if (patch?.startsWith('*** Add File:'))
    return patch
      .match(/(?<=^\+).*/gm)
      ?.join('\n')
      .concat('\n');
  if (patch) return undefined;
  return edits ? edited(presentText(onDisk(path)) ?? '', edits) : content;
}

function diffsOfEdits(present: string | undefined, edits: Edit[]): string[] {
  const result = present && edits.length > 0 ? edited(present, edits) : undefined;
  if (result !== undefined) return [diffBetween(present, result)];
  const movedLines = MOST_MOVED_LINES / Math.sqrt(edits.length);
  return edits.flatMap(({ before, after, everywhere }) => [
    everywhere ? 'At every place in the file that has this text, or text like it:' : '',
    // Its place in the file is not known, so it gets no line numbers.
    diffBetween(`${before}\n`, `${after}\n`, Math.ceil(movedLines)).replaceAll(/^@@ .*/gm, '@@'),
  ]);
}

function lossOf(present: string | undefined): string {
  if (present === undefined) return 'All that is there now is lost.';
  return present && `All that is there now is lost:\n${diffBetween(present, '')}`;
}

/** All that a write would change, as a card shows it. */
export function diffOf({ path, content, edits, patch }: Write, cwd: string): string {
  if (content === undefined && !edits && !patch) return 'The agent did not say what it would write.';
  const present = presentText(onDisk(resolve(cwd, path)));
  const parts = [
    patch,
    ...diffsOfEdits(present, edits ?? []),
    content !== undefined && (patch ? lossOf(present) : diffBetween(present, content)),
  ];
  return parts.filter(Boolean).join('\n') || 'No text would change.';
}
