import type { ToldDocument, Way } from './catalog/told.ts';

/** Each way in which something can reach a peer, as the owner is told of it. */
export const WAYS: Record<Way, string> = {
  answer: 'an answer',
  passage: 'a passage',
  listing: 'a list of names',
  file: 'a whole file',
  tool: "a tool's result",
  'given-to-tool': 'read by a tool that they called',
  typed: 'an answer that you typed',
  denial: 'your note on a denial',
  question: 'a question to them',
  'file-request': 'a request for their file',
  'tool-input': 'an input for their tool',
  knock: 'your note on a knock',
  sync: 'changes to your rules and peers',
};

/** Whether a peer knows no more of it than its name. */
export const isOnlyNamed = ({ ways, told }: ToldDocument): boolean =>
  told === 0 && ways.every((way) => way === 'listing');

export function howMuchOf({ ways, told, characters }: ToldDocument): string {
  if (ways.includes('file')) return 'all of it, unredacted';
  if (told === 0) return 'its name';
  return `${told.toLocaleString('en')} of ${Math.max(told, characters).toLocaleString('en')} characters`;
}
