import { parseDocument } from 'htmlparser2';
import type { Extract } from '../blocks.ts';
import { decodePage } from './decode.ts';
import { blocksOf } from './html-blocks.ts';
import { asKeepTwin } from './keep.ts';
import { type MarkupNode, outermost } from './markup.ts';
import { pageStyles, mightBeHidden, type Place, stylesOf } from './stylesheets.ts';
import { oneLine } from './table.ts';

const UNREAD_SHEET =
  'A style sheet that it links to is not in the vault, so what that might hide is kept from peers. Save the page with its files.';

export function readHtml(bytes: Uint8Array, place?: Place): Extract {
  const source = decodePage(bytes);
  return asKeepTwin(readPage(source, place), source, place);
}

/** `isXml` is for markup in which any element may close itself. */
export function readPage(source: string, place?: Place, isXml = false): Extract {
  const { children } = parseDocument(source, { withStartIndices: true, recognizeSelfClosing: isXml });
  const lines = new Uint32Array(source.length);
  for (let at = 0, line = 1; at < source.length; at++) lines[at] = source[at] === '\n' ? line++ : line;
  const lineOf = (node: MarkupNode): number => lines[node.startIndex ?? 0] ?? 1;
  const { css, sheets, isComplete } = stylesOf(children, place);
  const { isHidden, lookOf } = pageStyles(css);
  const doubtful = isComplete ? new Set() : mightBeHidden(children);
  const labels = outermost(children, 'meta')
    .filter(({ attribs }) => attribs.name)
    .map(({ attribs }) => `${attribs.name}: ${oneLine(attribs.content ?? '')}`);
  return {
    written: blocksOf(children, { lineOf, lookOf, isLeftOut: () => false }),
    visible: blocksOf(children, {
      lineOf,
      lookOf,
      isLeftOut: (node) => doubtful.has(node) || isHidden(node),
    }),
    labelText: [...labels, source].join('\n'),
    sheets,
    ...(doubtful.size > 0 && { caveat: UNREAD_SHEET }),
  };
}
