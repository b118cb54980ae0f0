import type { Sentence } from '../protocol/jobs.ts';
import { splitSentences } from '../text/sentences.ts';
import type { Block } from './blocks.ts';

export interface PassageText {
  heading: string;
  sentences: Sentence[];
}

/** Short blocks, such as a list's items, are joined until a passage has this many characters. */
const ENOUGH_CHARACTERS = 300;
const MOST_CHARACTERS = 2400;
const MOST_SENTENCES = 64;
const HEADING_CHARACTERS = 400;

/** Groups the blocks' sentences into passages of about a paragraph, none of which crosses a heading. */
export function cutPassages(title: string, blocks: Block[]): PassageText[] {
  const passages: PassageText[] = [];
  let above: Block[] = [];
  let open: PassageText | undefined;
  let characters = 0;

  for (const [index, block] of blocks.entries()) {
    if (block.kind === 'heading') {
      above = [...above.filter((heading) => depthOf(heading) < depthOf(block)), block];
      open = undefined;
      // A heading with nothing below it is a statement of its own.
      if (depthOf(blocks[index + 1]) > depthOf(block)) continue;
    } else if (characters >= ENOUGH_CHARACTERS) open = undefined;

    for (const sentence of sentencesOf(block)) {
      if (
        !open ||
        characters + sentence.text.length > MOST_CHARACTERS ||
        open.sentences.length === MOST_SENTENCES
      ) {
        open = { heading: headingOf(title, above), sentences: [] };
        passages.push(open);
        characters = 0;
      }
      open.sentences.push(sentence);
      characters += sentence.text.length;
    }
  }
  return passages;
}

/** Text lies deeper than any heading, and the end of the document above them all. */
function depthOf(block: Block | undefined): number {
  return block ? (block.depth ?? Infinity) : 0;
}

function headingOf(title: string, above: Block[]): string {
  const parts = [title, ...above.map((heading) => heading.text.slice(0, HEADING_CHARACTERS))];
  return parts.join(' › ').replace(/\s+/g, ' ').slice(0, HEADING_CHARACTERS).toWellFormed();
}

function sentencesOf(block: Block): Sentence[] {
  const parts = block.kind === 'lines' ? block.text.split('\n') : [block.text];
  return parts.flatMap((part, index) =>
    splitSentences(part).map(({ text, lineOffset }) => ({ text, line: block.line + index + lineOffset })),
  );
}
