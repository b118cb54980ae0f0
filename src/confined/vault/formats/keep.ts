import { z } from 'zod';
import type { LinkedSheet } from '../../../protocol/jobs.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import { type Block, type Extract, linked } from '../blocks.ts';
import { FILE_LIMITS } from '../limits.ts';
import { readVaultFile, unreadable } from '../read-file.ts';
import { decodeText, plainText } from './decode.ts';
import { counted, dayOf, hasPrivateTag, madePrivate } from './notes.ts';
import { property } from './runs.ts';
import type { Place } from './stylesheets.ts';
import { oneLine } from './table.ts';

const text = z.string().transform(plainText);
const keepNote = z
  .object({
    isTrashed: z.boolean(),
    isArchived: z.boolean().optional(),
    isPinned: z.boolean().optional(),
    userEditedTimestampUsec: z.coerce.number().optional(),
    createdTimestampUsec: z.coerce.number().optional(),
    title: text.nullish(),
    textContent: text.nullish(),
    listContent: z.array(z.object({ text, isChecked: z.boolean().default(false) })).default([]),
    labels: z.array(z.object({ name: text })).default([]),
    annotations: z.array(z.object({ title: text.nullish(), url: text.nullish() })).default([]),
  })
  .refine((note) => (note.userEditedTimestampUsec ?? note.isArchived ?? note.isPinned) !== undefined);
type KeepNote = z.infer<typeof keepNote>;

function noteIn(bytes: Uint8Array): KeepNote | undefined {
  // Most JSON files are something else, and are not worth parsing.
  const source = decodeText(bytes);
  return source.includes('"isTrashed"') ? keepNote.safeParse(JSON.parse(source)).data : undefined;
}

/** One note of Google Keep's export. */
export function readKeep(bytes: Uint8Array): Extract {
  const note = noteIn(bytes);
  if (!note) throw unreadable('It is not a note from Google Keep.');
  const labels = note.labels.map(({ name }) => name);
  const time = note.createdTimestampUsec || note.userEditedTimestampUsec;
  const blocks = counted([
    ...property('title', note.title ?? ''),
    ...property('date', time ? dayOf(time / 1000) : undefined),
    ...property('labels', labels.join(', ')),
    ...(note.textContent?.match(/.+/g) ?? []).map((line): Block => ({ kind: 'prose', text: line, line: 1 })),
    ...note.listContent.map((item): Block => ({
      kind: 'item',
      text: oneLine(item.text),
      line: 1,
      depth: 1,
      isDone: item.isChecked,
    })),
    ...note.annotations.flatMap(({ title, url }) => (url ? property('link', linked(title || url, url)) : [])),
  ]);
  return guarded({ written: blocks, visible: blocks }, note.isTrashed, labels);
}

function guarded(extract: Extract, isTrashed: boolean, labels: string[]): Extract {
  if (isTrashed) return madePrivate(extract, "it is in Google Keep's trash");
  return hasPrivateTag(labels) ? madePrivate(extract, 'it has that label in Google Keep') : extract;
}

/** The export has each note as a page too. Peers get the note once, from its JSON file where that is there. */
export function asKeepTwin(page: Extract, source: string, place?: Place): Extract {
  const twin = place && twinOf(place);
  if (twin) {
    const caveat = 'It repeats the Google Keep note beside it, from which peers are answered.';
    const labels = twin.note.labels.map(({ name }) => name);
    // It is read again when the note changes, as a page is when its style sheet does.
    return guarded({ ...page, visible: [], caveat, sheets: [twin.file] }, twin.note.isTrashed, labels);
  }
  if (!/<div class="note[ "]/.test(source)) return page;
  const labels = Array.from(source.matchAll(/class="label-name"[^<>]*>([^<]*)/g), ([, name = '']) => name);
  return guarded(page, /<span class="trashed"/.test(source), labels);
}

function twinOf({ root, path: page }: Place): { note: KeepNote; file: LinkedSheet } | undefined {
  const path = page.replace(/\.\w+$/, '.json');
  const file = unlessFailing(() => readVaultFile(root, path, FILE_LIMITS.textBytes));
  const note = unlessFailing(() => file?.bytes && noteIn(file.bytes));
  return file && note && { note, file: { path, stamp: file.stamp } };
}
