import { countLineBreaks } from '../../text/sentences.ts';

/** A comment that is never closed runs to the end. */
const COMMENT = /%%[^]*?(?:%%|$)|<!--[^]*?(?:-->|$)/g;
/** Other ways to keep text out of a rendered note: a link that leads nowhere, CriticMarkup, a hidden element. */
const UNRENDERED = anyOf(
  /(?<=^|\n)\[(?:\/\/|comment)\]: *(?:#|<>).*/,
  /\{>>[^{]*?<<\}/,
  /<(?<tag>span|p)(?=[^<>]{0,300}?(?:\shidden[\s=>]|display: ?none))\s[^]*?(?:<\/\k<tag>>|$)/,
  // These nest, so the last end is taken.
  /<div(?=[^<>]{0,300}?(?:\shidden[\s=>]|display: ?none))\s(?:[^]*<\/div>|[^]*)/,
);
const FENCED_CODE =
  /(?<=^|\n) {0,3}(?<fence>```|~~~)[^`\n]{0,80}\n[^]*?(?:(?<=\n) {0,3}(?<closing>\k<fence>)|$)/;
const INLINE_CODE = /(?<![`\\])(?<ticks>`{1,3})[^`\n]{1,500}\k<ticks>/;

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'g');
}

/** Removes hidden comments and keeps their line breaks. */
export function withoutHiddenComments(text: string): string {
  return without(COMMENT, text);
}

/** The same for a note, whose markup can hide text in more ways. */
export function withoutHiddenMarkup(text: string): string {
  return without(UNRENDERED, without(COMMENT, text));
}

/**
 * A lone mark in code, such as `%%time`, opens no comment: it would pair with the start of a real one and turn
 * that inside out.
 */
function without(hidden: RegExp, text: string): string {
  if (text.search(hidden) < 0) return text;
  let kept = '';
  let position = 0;
  for (const match of text.matchAll(anyOf(FENCED_CODE, INLINE_CODE, hidden))) {
    const isCode = Boolean(match.groups?.closing ?? match.groups?.ticks);
    kept += text.slice(position, match.index);
    kept += match[0].replace(hidden, (comment) =>
      isCode && !/..(?:%%|-->)$/s.test(comment) ? comment : '\n'.repeat(countLineBreaks(comment)),
    );
    position = match.index + match[0].length;
  }
  return kept + text.slice(position);
}
