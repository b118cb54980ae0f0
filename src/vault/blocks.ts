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
}

const LONGEST_COLUMN_NAME = 120;
/** These follow a column of passwords, and are not the password of a table that has no header. */
const USUAL_COLUMN_NAME =
  /^(?:notes?|comments?|remarks?|description|extra|url|(?:web ?)?site|user ?(?:name)?|login|e-?mail|name|title|group|category|date|notiz(?:en)?|kommentar)$/i;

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

/** A table row as a sentence, each cell after its column's name. */
export function tableRow(columns: string[], cells: string[], line: number): Block {
  // The names are repeated in every row, so a long one would multiply the document's size.
  const header = columns.map((name) => (name.length > LONGEST_COLUMN_NAME ? '' : name));
  const named = cells.flatMap((cell, column) =>
    cell && header[column] ? `${header[column]}: ${cell}` : cell || [],
  );
  // In many tables it is the cell to the left, not the one above, that names a value.
  const neighbours = [header, cells].flatMap((row) =>
    row
      .slice(1)
      .flatMap((cell, left) =>
        row === header && USUAL_COLUMN_NAME.test(cell) ? [] : `${row[left]}: ${cell}`,
      ),
  );
  return { kind: 'lines', text: named.join('; '), line, readings: [...named, ...neighbours] };
}
