import { strToU8, zipSync } from 'fflate';
import { formatOf } from '../../../src/protocol/formats.ts';
import { readContent } from '../../../src/confined/vault/content.ts';

export const zip = (parts) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)]))));

/** A block much as Markdown would write it. */
function written({ kind, text, depth = 0, number = '-', isDone, isBold }) {
  if (kind === 'heading') return `${'#'.repeat(depth)} ${text}`;
  const box = isDone === undefined ? '' : `[${isDone ? 'x' : ' '}] `;
  if (kind === 'item') return `${'  '.repeat(depth - 1)}${number} ${box}${text}`;
  const mark = { row: '| ', property: '@', code: '> ' }[kind] ?? '';
  return '  '.repeat(depth) + mark + (isBold ? `**${text}**` : text);
}

/** What a file's reader gives to peers, block by block, and to the owner. */
export async function read(name, file) {
  const content = await readContent(formatOf(name) ?? 'keep', Buffer.from(file));
  return { ...content, shown: content.visible.map(written), own: content.written.map(written).join('\n') };
}
