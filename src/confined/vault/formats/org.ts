import type { Block, Extract } from '../blocks.ts';
import { FILE_LIMITS } from '../limits.ts';
import { privateProperty } from '../private-marks.ts';
import { tooManyLines } from '../read-file.ts';
import { decodeText } from './decode.ts';
import { hasPrivateTag, madePrivate } from './notes.ts';
import { type Look, paragraphOf, property, type Run, type Shape, textOfRuns } from './runs.ts';
import { oneLine, readTable, type Row } from './table.ts';

const HEADLINE = /^(\*+)\s+(.*)/;
const TAGS = /(?:^|\s):(\S+):\s*$/;
const ITEM = /^(\s*)(?:[-+*]|(\d+[.)]))(?:\s+|$)(?:\[@(\d+)\]\s*)?(?:\[([ xX-])\]\s*)?(.*)/;
const PROPERTY = /^\s*:([^\s:]+):\s+(.*)/;
const KEYWORD = /^\s*#\+(\S+?):\s*(.*)/;
const PLANNING = /(SCHEDULED|DEADLINE|CLOSED):\s*[<[]([^>\]]*)/g;
const COMMENT = /^\s*#(?:\s|$)/;
const INLINE_COMMENT = /@@comment:[^]*?(?:@@|$)/g;
const FOOTNOTE_MARK = /\[fn:[\w-]+\]/g;
const MARKUP =
  /\[\[([^[\]]{1,2000})\](?:\[([^[\]]{1,500})\])?\]|(?<=^|[\s('"{-])([*/_+=~])(\S|\S[^]{0,1000}?\S)\3(?=$|[\s.,;:!?'")}[-])/g;

const keywordsIn = (lines: string[], name: RegExp): string[] =>
  lines.flatMap((line) => {
    const [, key = '', value = ''] = KEYWORD.exec(line) ?? [];
    return name.test(key) ? value.split(/[\s:]+/).filter(Boolean) : [];
  });

export function readOrg(bytes: Uint8Array): Extract {
  const source = decodeText(bytes);
  if (source.split(/[\n|]/, FILE_LIMITS.linesAndCells + 1).length > FILE_LIMITS.linesAndCells)
    throw tooManyLines();
  const lines = source.split('\n');
  const excluded = ['noexport', 'crypt', ...keywordsIn(lines, /^exclude_tags$/i)].map((tag) =>
    tag.toLowerCase(),
  );
  const isKept = (tags: string[]): boolean =>
    hasPrivateTag(tags) || tags.some((tag) => excluded.includes(tag.toLowerCase()));
  const extract = {
    written: blocksOf(lines),
    visible: blocksOf(shownLines(lines, isKept)),
    labelText: source,
  };
  const isPrivate =
    isKept(keywordsIn(lines, /^filetags$/i)) || lines.some((line) => saysPrivate(KEYWORD.exec(line)));
  return isPrivate ? madePrivate(extract, 'its FILETAGS or another of its #+ lines says so') : extract;
}

const saysPrivate = (match: RegExpExecArray | null): boolean =>
  !!match && !!privateProperty(match[1]!, match[2]);

/** The lines, with empty ones for what Org would not export and what is private. */
function shownLines(lines: string[], isKept: (tags: string[]) => boolean): string[] {
  let hiddenLevel = Infinity;
  let end: RegExp | undefined;
  const shown = lines.map((line) => {
    const [, stars, title = ''] = HEADLINE.exec(line) ?? [];
    if (stars && stars.length <= hiddenLevel) {
      const isComment = /^(?:\S+\s+)?(?:\[#\w+\]\s+)?COMMENT(?:\s|$)/.test(title);
      hiddenLevel = isComment || isKept(TAGS.exec(title)?.[1]?.split(':') ?? []) ? stars.length : Infinity;
    }
    if (/^\s*#\+begin_comment/i.test(line)) end ??= /^\s*#\+end_comment/i;
    if (/^\s*#\+begin_src.*:exports (?:none|results)/i.test(line)) end ??= /^\s*#\+end_src/i;
    if (/^\s*:LOGBOOK:\s*$/i.test(line)) end ??= /^\s*:END:/i;
    const isHidden = hiddenLevel < Infinity || end !== undefined || COMMENT.test(line);
    if (end?.test(line)) end = undefined;
    return isHidden ? '' : line;
  });
  return shown
    .join('\n')
    .replace(INLINE_COMMENT, (comment) => comment.replace(/.+/g, ''))
    .split('\n');
}

function blocksOf(lines: string[]): Block[] {
  const blocks: Block[] = [];
  /** The indents of the items that are open. */
  let indents: number[] = [];
  let open: { shape: Shape; text: string } | undefined;
  let rows: Row[] = [];
  let codeEnd: RegExp | undefined;

  function close(): void {
    if (open?.shape.kind === 'code') blocks.push({ ...open.shape, text: open.text });
    else if (open) blocks.push(...paragraphOf(runsOf(open.text.replace(FOOTNOTE_MARK, '')), open.shape));
    for (const block of readTable(rows)) blocks.push(block);
    [open, rows] = [undefined, []];
  }

  for (const [index, text] of lines.entries()) {
    const line = index + 1;
    const indent = text.search(/\S/);
    if (codeEnd && !codeEnd.test(text) && !HEADLINE.test(text)) {
      if (open) open.text += `\n${text}`;
      else
        open = { shape: { kind: 'code', line, ...(indents.length > 0 && { depth: indents.length }) }, text };
      continue;
    }
    codeEnd = /^\s*#\+begin_(?:src|example)/i.test(text) ? /^\s*#\+end_(?:src|example)/i : undefined;
    if (text.trimStart().startsWith('|')) {
      if (open) close();
      if (!/^\s*\|-/.test(text))
        rows.push({
          cells: text
            .trim()
            .replace(/^\||\|$/g, '')
            .split('|')
            .map(inline),
          line,
        });
      else if (rows.length === 1) rows[0]!.isHeader = true;
      continue;
    }
    const depth = indents.length;
    if (indent >= 0) indents = indents.filter((each) => each < indent);
    const whole = wholeLine(text, line);
    const [, , number, counter, state, words] = (!whole && ITEM.exec(text)) || [];
    if (whole || words !== undefined || rows.length > 0 || indents.length < depth) close();
    if (whole) blocks.push(...whole);
    else if (words !== undefined) {
      const shape: Shape = { kind: 'item', line, depth: indents.push(indent) };
      if (number) shape.number = counter ? `${counter}.` : number;
      if (state) shape.isDone = /x/i.test(state);
      open = { shape, text: words.trimEnd().replace(/ ::(?: |$)/, ': ') };
    } else if (open) open.text += `\n${text.trim()}`;
    else
      open = {
        shape: { kind: 'prose', line, ...(indents.length > 0 && { depth: indents.length }) },
        text: text.trim(),
      };
  }
  close();
  return blocks;
}

/** What a line gives by itself; undefined if it is part of a paragraph or an item. */
function wholeLine(text: string, line: number): Block[] | undefined {
  const [, stars, title = ''] = HEADLINE.exec(text) ?? [];
  // TODO and DONE stay in the heading, so that a reply shows the state.
  if (stars)
    return [
      {
        kind: 'heading',
        text: inline(title.replace(TAGS, '').replace(/\[#\w+\]/, '')),
        line,
        depth: stars.length,
      },
    ];
  const [, key, value = ''] = KEYWORD.exec(text) ?? PROPERTY.exec(text) ?? [];
  if (key) {
    const name = key.toLowerCase();
    const isSetting = KEYWORD.test(text)
      ? !/^(?:title|subtitle|date|author|description|caption)$/.test(name)
      : /^(?:custom_)?id$/.test(name);
    const day = name === 'date' ? /\d{4}-\d\d-\d\d/.exec(value)?.[0] : undefined;
    return isSetting ? [] : property(name, day ?? inline(value), line);
  }
  if (/^\s*(?:SCHEDULED|DEADLINE|CLOSED):/.test(text))
    return Array.from(text.matchAll(PLANNING), ([, name = '', time]) =>
      property(name.toLowerCase(), time, line),
    ).flat();
  if (/^\s*: /.test(text)) return [{ kind: 'code', text: text.trim().slice(2), line }];
  return /^\s*(?:$|:[\w-]+:\s*$|-{5,}\s*$|#\+(?:begin|end)_)/i.test(text) ? [] : undefined;
}

const inline = (text: string): string => oneLine(textOfRuns(runsOf(text)));

function runsOf(text: string, look: Look = {}): Run[] {
  const runs: Run[] = [];
  let position = 0;
  for (const match of text.matchAll(MARKUP)) {
    const [whole, address, words, mark = '', inner = ''] = match;
    runs.push({ ...look, text: text.slice(position, match.index) });
    position = match.index + whole.length;
    if (address)
      runs.push(
        ...(words
          ? runsOf(words, { ...look, address })
          : [{ ...look, text: address.replace(/^(?:(?:file|id):.*|\.{0,2}\/.*|\*)/, '') }]),
      );
    else if ('=~'.includes(mark)) runs.push({ ...look, text: inner });
    else
      runs.push(
        ...runsOf(inner, {
          ...look,
          isBold: look.isBold || mark === '*',
          isStruck: look.isStruck || mark === '+',
        }),
      );
  }
  return [...runs, { ...look, text: text.slice(position) }];
}
