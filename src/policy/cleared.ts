import type { PassageText } from '../text/passage.ts';
import { findSensitive, isRemoved } from './redaction.ts';

/**
 * The contacts and codes in a passage of an open document. Only the words around a code tell it from a secret,
 * and a reply, a model or a tool may give it without them, so the exit gate is told the values.
 */
export function clearedIn({ title, headings, sentences }: PassageText): string[] {
  const lines = sentences.map(
    ({ text, linked, at, block }) => (at === block ? '\n' : ' ') + (linked ?? text),
  );
  const text = [title, ...headings].map((heading) => `# ${heading}`).join('\n') + lines.join('');
  return findSensitive(text)
    .filter((span) => !isRemoved(span, 'open'))
    .map(({ start, end }) => text.slice(start, end));
}
