import type { ToolAction } from '../../protocol/tool-calls.ts';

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
