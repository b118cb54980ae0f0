import type { LinkedSheet } from '../protocol/jobs.ts';

/** What a format's reader makes of a document: plain text, in reading order. */
export interface Block {
  /** In `lines`, every line stands alone; in `prose`, a line break may be mere wrapping. */
  kind: 'heading' | 'prose' | 'lines';
  text: string;
  /** Where it starts, from 1. */
  line: number;
  /** A heading's depth, from 1. */
  depth?: number;
  /** The same content in other forms, such as its markup, in which a secret may be easier to recognise. */
  readings?: string[];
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
