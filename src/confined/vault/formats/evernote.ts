import { DomUtils, parseDocument } from 'htmlparser2';
import type { Block, Extract } from '../blocks.ts';
import { unreadable } from '../read-file.ts';
import { decodePage } from './decode.ts';
import { readPage } from './html.ts';
import { type MarkupElement, outermost } from './markup.ts';
import { counted, dayOf, hasPrivateTag, madePrivate } from './notes.ts';
import { property } from './runs.ts';
import { oneLine } from './table.ts';

const TIME = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/;

const textsOf = (parent: MarkupElement, name: string): string[] =>
  DomUtils.getElementsByTagName(name, parent.children, false).map((element) =>
    DomUtils.textContent(element).trim(),
  );

/** An export of any number of notes, each under its title. */
export function readEvernote(bytes: Uint8Array): Extract {
  const source = decodePage(bytes);
  const [root] = outermost(parseDocument(source, { xmlMode: true }).children, 'en-export');
  if (!root) throw unreadable('It is not an export from Evernote.');
  // A note's tags follow its text, so a note that is cut short may have lost `private`.
  if (!source.includes('</en-export>')) throw unreadable('It is damaged or incomplete.');
  const notes = outermost(root.children, 'note').map(readNote);
  const written = notes.flatMap((note) => note.written);
  const extract = { written: counted(written), visible: counted(notes.flatMap((note) => note.visible)) };
  const kept = notes.filter(({ visible }) => visible.length === 0).length;
  if (kept === 0) return extract;
  if (kept === notes.length) return madePrivate(extract, 'each of its notes is tagged private or deleted');
  return {
    ...extract,
    caveat: `Notes that are tagged private or deleted are kept from peers: ${kept} of ${notes.length}.`,
  };
}

function readNote(note: MarkupElement): Extract {
  const [title = ''] = textsOf(note, 'title');
  const [content = ''] = textsOf(note, 'content');
  const [created = ''] = textsOf(note, 'created');
  const tags = textsOf(note, 'tag');
  const isKept = hasPrivateTag(tags) || textsOf(note, 'deleted').some(Boolean);
  const body = readPage(content, undefined, true);
  // Newer versions keep tasks beside the text.
  const tasks = outermost(note.children, 'task').map((task): Block => ({
    kind: 'item',
    text: oneLine(textsOf(task, 'title').join(' ')),
    line: 1,
    depth: 1,
    isDone: textsOf(task, 'taskStatus').includes('completed'),
  }));
  const whole = (blocks: Block[]): Block[] => [
    { kind: 'heading', text: oneLine(title) || 'Untitled', line: 1, depth: 1 },
    ...property('date', dayOf(Date.parse(created.replace(TIME, '$1-$2-$3T$4:$5:$6Z')))),
    // As a property, one note's `private` would label the whole file.
    ...property('tags', isKept ? '' : tags.join(', ')),
    ...blocks.map((block) =>
      block.kind === 'heading' ? { ...block, depth: (block.depth ?? 1) + 1 } : block,
    ),
    ...tasks,
  ];
  return { written: whole(body.written), visible: isKept ? [] : whole(body.visible) };
}
