import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { REMOVED_METHODS } from '../../../protocol/catalog/removed.ts';
import { count, say, styled } from '../terminal.ts';
import type { Views } from './view.ts';

type Removed = Output<'vault.removed'>;

function showLines(heading: string, lines: Removed['removed'], most: number): void {
  if (lines.length === 0) return;
  say(styled('bold', heading));
  for (const { path, line, page, text } of lines.slice(0, most))
    say(styled('dim', `  ${path}${page ? `, page ${page}` : line ? `:${line}` : ''}  `), text);
  if (lines.length > most) say(`  and ${lines.length - most} more; "nuncio vault removed PATH" lists all.`);
}

export function showRemoved({ added, removed, doubtful, unexamined }: Removed, most = Infinity): void {
  showLines(`Opening adds to ${count(added.length, 'line')}:`, added, Infinity);
  showLines(`Removed from ${count(removed.length, 'line')}:`, removed, most);
  showLines('These lines can leave, and might be secrets:', doubtful, most);
  if (unexamined > 0)
    say(
      `${count(unexamined, 'more document')} not looked at; "nuncio vault removed PATH" does, once indexed.`,
    );
  else if (removed.length + doubtful.length === 0)
    say('Nothing is removed, and no line looks like a secret.');
}

export const removedViews: Views<typeof REMOVED_METHODS> = { 'vault.removed': { show: showRemoved } };
