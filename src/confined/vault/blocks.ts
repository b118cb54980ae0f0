import type { LinkedSheet } from '../../protocol/jobs.ts';

/**
 * A node of the document's tree, as every format's reader gives them: in reading order, with `depth` for nesting.
 * Its text is plain, but for what `struck` and `linked` write.
 */
export interface Block {
  /**
   * In `prose`, a line break may be mere wrapping; in `lines` and `code`, every line stands alone. A `row` has each cell
   * after its column's name, and a `property` its value after its name.
   */
  kind: 'heading' | 'prose' | 'lines' | 'code' | 'item' | 'row' | 'property';
  text: string;
  /** Where it starts, from 1. */
  line: number;
  /** From 1: a heading's level, an item's nesting, or the nesting of the item that any other block goes on with. */
  depth?: number;
  /** An item's number or letter as it is shown, such as `3.` or `b)`. A bullet has none; with no mark at all it is empty. */
  number?: string;
  /** The state of an item that has a box. */
  isDone?: boolean;
  /** All of it is bold, as people write a heading by hand. */
  isBold?: boolean;
  /** It was read from a picture. */
  isScan?: boolean;
  /** The same content in other forms, such as its markup, in which a secret may be easier to recognise. */
  readings?: string[];
}

/** Text that is crossed out. It is never part of a reply. */
export const struck = (text: string): string => (text.trim() === '' ? text : `~~${text}~~`);

/** A link's words and its address. An address inside the vault could name a hidden note, and is left out. */
export function linked(words: string, address = ''): string {
  const target = address.replace(/^(?:mailto|tel):([^?]*).*/i, '$1');
  const isOutside = target !== address || /^https?:\/\//i.test(address);
  if (!isOutside || words.includes(target.replace(/^https?:\/\/|\/$/gi, ''))) return words;
  const oneWord = target.replace(/[\s()]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
  return words.trim() === '' ? words : `${words} (${oneWord})`;
}

/** The blocks for the owner, and those that are not hidden from peers. */
export interface Extract {
  written: Block[];
  visible: Block[];
  /** Other text in which a label may stand. */
  labelText?: string;
  /** Whether each block's `line` is its page. */
  isPaged?: boolean;
  sheets?: LinkedSheet[];
  /** What the owner should know of how it was read. */
  caveat?: string;
}

/** Plain text: a paragraph ends at an empty line. */
export function readPlainText(text: string): Block[] {
  const blocks: Block[] = [];
  let open: Block | undefined;
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') open = undefined;
    else if (open) open.text += `\n${line}`;
    else {
      open = { kind: 'prose', text: line, line: index + 1 };
      blocks.push(open);
    }
  }
  return blocks;
}
