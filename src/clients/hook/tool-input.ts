import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ToolAction } from '../../protocol/tool-calls.ts';

export type Fields = Record<string, unknown>;

/** A call that cannot be judged as it is. The message tells the agent what to send instead. */
export class Unjudgeable extends Error {}

export function text(value: unknown): string {
  if (typeof value !== 'string') throw new Error('the event lacks a field that its tool needs');
  return value;
}

/** The agents expand a leading tilde themselves. */
export const pathIn = (value: unknown): string =>
  text(value).replace(/^~(?=\/|$)/, () => process.getBuiltinModule('node:os').homedir());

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

/** Codex trims a line before it looks for a header, and counts U+0085 as a space. */
const HEADER = /^[\s\u0085]*\*\*\* (Add File|Update File|Delete File|Move to): (.*[^\s\u0085])/s;
const LONE_PATCH =
  /^\s*(?:cd ([\w./][\w./-]*) && )?apply_?patch <<[ ]?(['"]?)(\w+)\2\n(\*\*\* Begin Patch\n.*)\n\3\s*$/s;

/** One write for each file that a patch adds, changes, deletes, or moves to or from. */
export function writesIn(patch: string, folder?: string): ToolAction[] {
  const sections: { files: { path: string; verb: string }[]; lines: string[] }[] = [];
  for (const line of patch.split('\n')) {
    const [, verb = '', name] = HEADER.exec(line) ?? [];
    const path = name && folder && !name.startsWith('/') ? `${folder}/${name}` : name;
    if (path && (verb !== 'Move to' || sections.length === 0)) sections.push({ files: [], lines: [] });
    if (path) sections.at(-1)!.files.push({ path, verb });
    sections.at(-1)?.lines.push(line);
  }
  return sections.flatMap(({ files, lines }) =>
    files.map(({ path, verb }): ToolAction => ({
      type: 'write',
      path,
      patch: lines.join('\n'),
      // A patch does not show the text of a file that it deletes or overwrites.
      ...(verb !== 'Update File' && { content: '' }),
    })),
  );
}

/** The writes of a shell command that does nothing but hand `apply_patch` a literal text. */
export function lonePatchIn(command: string): ToolAction[] | undefined {
  const [, folder, quote, delimiter, body] = LONE_PATCH.exec(command) ?? [];
  if (!body || body.split('\n').includes(delimiter!) || (!quote && /[$`\\]/.test(body))) return undefined;
  const writes = writesIn(body, folder);
  return writes.length > 0 ? writes : undefined;
}
