import { ACCOUNT, CODE, PASSWORD, RECOVERY } from './labels.ts';
import { isProse } from './prose.ts';
import { secret, type SensitiveSpan } from './span.ts';

const TABLE = /(?<![^\n])[^\n|]*\|[^\n]*(?:\n[^\n|]*\|[^\n]*)*/g;
const RULE = /^[\s|:-]+$/;
const CELL = /(?:\\\||[^|])+/g;
const LABEL_CELL = new RegExp(
  `(?:${PASSWORD}|${RECOVERY}|${CODE}|${ACCOUNT}|\\bpass|\\bsecret|\\btoken)[*_\`: ]{0,6}(?:$|\\(|for )`,
  'i',
);

function isLabel(cell: string): boolean {
  return cell.length <= 50 && LABEL_CELL.test(cell);
}

/** In a Markdown table, the cells beneath a heading such as "Password", or to the right of such a cell. */
export function* findTableSecrets(text: string): Generator<SensitiveSpan> {
  if (!text.includes('|')) return;
  for (const table of text.matchAll(TABLE)) {
    const rows = [...table[0].matchAll(/[^\n]+/g)];
    const hasHeading = RULE.test(rows[1]?.[0] ?? '');
    const secretColumns = new Set<number>();
    for (const [rowNumber, row] of rows.entries()) {
      if (RULE.test(row[0])) continue;
      const isHeading = hasHeading && rowNumber === 0;
      const cells = [...row[0].matchAll(CELL)];
      let afterLabel = false;
      for (const [column, cell] of cells.entries()) {
        const value = cell[0].trim();
        const isValue: boolean =
          secretColumns.has(column) || (afterLabel && (!isHeading || /\d/.test(value)));
        if (isValue && !isProse(value)) {
          yield secret(
            table.index + row.index + cell.index + cell[0].indexOf(value),
            value.length,
            'password',
          );
        }
        afterLabel = !isValue && isLabel(value);
        if (isHeading && afterLabel) secretColumns.add(column);
      }
    }
  }
}
