import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import { pathIn, text, type Fields } from './fields.ts';

const LARGEST_NOTEBOOK = 64 * 1024 * 1024;

export const edit = (path: unknown, edits: Fields[]): ToolAction[] => [
  {
    type: 'write',
    path: pathIn(path),
    edits: edits.map(({ old_string, new_string, replace_all, allow_multiple, expected_replacements }) => ({
      before: text(old_string),
      after: text(new_string),
      ...((replace_all || allow_multiple || Number(expected_replacements) > 1) && { everywhere: true }),
    })),
  },
];

/** A cell goes by its id or, failing that, by its place: `cell-0`. */
function sourceOfCell(file: string, id: string): string | undefined {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > LARGEST_NOTEBOOK) return undefined;
    const { cells } = JSON.parse(readFileSync(file, 'utf8')) as { cells: Fields[] };
    const cell = cells.find((each) => each['id'] === id) ?? cells[Number(/^cell-(\d+)$/.exec(id)?.[1])];
    return cell && [cell['source']].flat().join('');
  } catch {
    return undefined;
  }
}

/** The call names only the new text, so the text that it would lose is read from the notebook. */
export function editNotebook(input: Fields, cwd: string): ToolAction[] {
  const path = pathIn(input['notebook_path']);
  const mode = text(input['edit_mode'] ?? 'replace');
  const id = text(input['cell_id'] ?? 'cell-0');
  const after = mode === 'delete' ? '' : text(input['new_source']);
  const before = mode === 'insert' ? '' : sourceOfCell(resolve(cwd, path), id);
  const patch =
    mode === 'insert'
      ? 'A new cell:'
      : `All of the cell ${id} is ${mode === 'delete' ? 'deleted' : 'replaced'}.`;
  return [{ type: 'write', path, patch, edits: [{ before: before ?? '', after }] }];
}
