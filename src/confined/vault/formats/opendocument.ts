import type { Block, Extract } from '../blocks.ts';
import { unreadable } from '../read-file.ts';
import { openArchive } from './archive.ts';
import { type Cell, cellCounter, MOST_COLUMNS_MERGED } from './grid.ts';
import { isElement, type MarkupElement, outermost } from './markup.ts';
import { OpenStyles, OpenText, repeatsOf } from './opendocument-text.ts';
import { readSheets, type Sheet } from './sheets.ts';

const TEXT_PART = /^(?:content|styles|META-INF\/manifest)\.xml$/;

/** Text (.odt) and sheets (.ods). */
export async function readOpenDocument(bytes: Uint8Array): Promise<Extract> {
  const { part } = await openArchive(bytes, TEXT_PART, 'an OpenDocument file');
  if (outermost(part('META-INF/manifest.xml'), 'manifest:encryption-data').length > 0)
    throw unreadable('It is password protected.');
  const [content, common] = [part('content.xml'), part('styles.xml')];
  const [body] = outermost(content, 'office:text', 'office:spreadsheet');
  if (!body) throw unreadable('It holds no OpenDocument text or sheet.');
  const styles = new OpenStyles([...common, ...content]);
  if (body.name === 'office:spreadsheet') {
    const count = cellCounter();
    const tables = body.children.filter(isElement).filter(({ name }) => name === 'table:table');
    return readSheets(tables.map((table) => readSheet(table, styles, count)));
  }
  const read = (isForOwner: boolean): Block[] => {
    const text = new OpenText(body.children, styles, isForOwner);
    // Each part has automatic styles of its own, under the same names.
    const margins = new OpenText([], new OpenStyles(common), isForOwner);
    const around = margins.blocksOf(
      outermost(common, 'style:header', 'style:footer').filter(
        ({ attribs }) => attribs['style:display'] !== 'false',
      ),
    );
    return [...text.blocksOf(body.children), ...text.asides, ...around];
  };
  return { written: read(true), visible: read(false) };
}

function readSheet(table: MarkupElement, styles: OpenStyles, count: ReturnType<typeof cellCounter>): Sheet {
  const isHidden = (element: MarkupElement): boolean =>
    element !== table && (styles.isHidden(element) || isHidden(element.parent as MarkupElement));
  let end = 0;
  const columns = outermost(table.children, 'table:table-column').map((column) => ({
    end: (end += repeatsOf(column, 'columns')),
    isHidden: isHidden(column),
    style: column.attribs['table:default-cell-style-name'] ?? '',
  }));
  const columnAt = (index: number): (typeof columns)[number] | undefined =>
    columns.find((column) => index < column.end);
  const [shown, whole] = [new OpenText([], styles, false), new OpenText([], styles, true)];
  const sheet: Sheet = {
    name: table.attribs['table:name'] ?? '',
    isHidden: styles.isHidden(table),
    rows: [],
    isHiddenColumn: (column) => columnAt(column)?.isHidden ?? false,
    comments: [],
  };
  let line = 1;
  for (const row of outermost(table.children, 'table:table-row')) {
    const cells: Cell[] = [];
    let column = 0;
    // A sheet's empty rest is one cell, repeated a million times.
    for (const element of row.children.filter(isElement)) {
      const repeats = repeatsOf(element, 'columns');
      if (element.name === 'table:table-cell' && element.children.length > 0) {
        element.attribs['table:style-name'] ??=
          row.attribs['table:default-cell-style-name'] ?? columnAt(column)?.style ?? '';
        const cell = shown.cellOf(element);
        cell.across = Math.min(cell.across ?? 1, MOST_COLUMNS_MERGED);
        if (cell.text)
          count(repeats * repeatsOf(row, 'rows'), (column + repeats - cells.length) * repeatsOf(row, 'rows'));
        for (let step = 0; cell.text && step < repeats; step++) cells[column + step] = { ...cell };
        whole.blocksOf(outermost(element.children, 'office:annotation'));
        for (const comment of whole.asides.splice(0)) sheet.comments.push({ ...comment, line });
      }
      column += repeats;
    }
    const copies = cells.length > 0 ? repeatsOf(row, 'rows') : 1;
    for (let copy = 0; copy < copies; copy++)
      sheet.rows.push({ cells, line: line + copy, isHidden: isHidden(row) });
    line += repeatsOf(row, 'rows');
  }
  return sheet;
}
