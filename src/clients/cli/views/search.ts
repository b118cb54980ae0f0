import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { SEARCH_METHODS } from '../../../protocol/catalog/search.ts';
import { quote, say, styled } from '../terminal.ts';
import type { Views } from './view.ts';

function showDocuments({ documents }: Output<'search'>): void {
  if (documents.length === 0) say('No document holds any of these words.');
  for (const { path, line, page, passage } of documents) {
    say(styled('bold', path), page ? `, page ${page}` : line ? `:${line}` : '');
    quote(passage);
  }
}

export const searchViews: Views<typeof SEARCH_METHODS> = { search: { show: showDocuments } };
