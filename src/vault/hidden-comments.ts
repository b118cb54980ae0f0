import { countLineBreaks } from '../text/sentences.ts';

/** A comment that is never closed runs to the end. */
const COMMENT = /%%[^]*?(?:%%|$)|<!--[^]*?(?:-->|$)/g;
const FENCED_CODE =
  /(?<=^|\n) {0,3}(?<fence>```|~~~)[^`\n]{0,80}\n[^]*?(?:(?<=\n) {0,3}(?<closing>\k<fence>)|$)/;
const INLINE_CODE = /(?<![`\\])(?<ticks>`{1,3})[^`\n]{1,500}\k<ticks>/;
const CODE_OR_COMMENT = new RegExp(`${FENCED_CODE.source}|${INLINE_CODE.source}|${COMMENT.source}`, 'g');

/**
 * Removes hidden comments and keeps their line breaks. A lone mark in code, such as `%%time`, opens no
 * comment: it would pair with the start of a real one and turn that inside out.
 */
export function withoutHiddenComments(text: string): string {
  if (!text.includes('%%') && !text.includes('<!--')) return text;
  let kept = '';
  let position = 0;
  for (const match of text.matchAll(CODE_OR_COMMENT)) {
    const isCode = Boolean(match.groups?.closing ?? match.groups?.ticks);
    kept += text.slice(position, match.index);
    kept += match[0].replace(COMMENT, (comment) =>
      isCode && !/..(?:%%|-->)$/s.test(comment) ? comment : '\n'.repeat(countLineBreaks(comment)),
    );
    position = match.index + match[0].length;
  }
  return kept + text.slice(position);
}
