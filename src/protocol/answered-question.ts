import type { CardView } from './cards.ts';
import { visible } from './visible.ts';

/** Of an approved question's card: the answer as it leaves, and the owner's own words as Markdown for a note. */
export function answeredQuestion({ shows }: CardView, typed: string): { sent: string; note: string } {
  // The question is someone else's, so it must not bring a link, a picture, a tag or a comment into the note.
  const heading = visible(shows[0]!.text.replaceAll(/\s+/g, ' ')).replaceAll(/[\\`*_[\]<>#~%]/g, '\\$&');
  return { sent: shows.at(-1)!.text, note: `## ${heading}\n\n${typed.trim()}` };
}
