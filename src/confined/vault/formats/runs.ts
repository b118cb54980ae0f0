import { type Block, linked, struck } from '../blocks.ts';
import { oneLine } from './table.ts';

/** How a stretch of a paragraph is set. */
export interface Look {
  isBold?: boolean;
  isStruck?: boolean;
  address?: string;
}
export interface Run extends Look {
  text: string;
}
export type Shape = Omit<Block, 'text'>;

const LEADING_BOX = /^\s*([☐□❏☑☒✅])\ufe0f?\s*/u;

export const box = (isDone: boolean): string => (isDone ? '☑ ' : '☐ ');

/** Neighbours that agree. Word processors cut a paragraph into runs wherever it was edited. */
function stretches(runs: Run[], key: keyof Look): Run[][] {
  const groups: Run[][] = [];
  for (const [at, run] of runs.entries()) {
    if (at > 0 && (run[key] || '') === (runs[at - 1]?.[key] || '')) groups.at(-1)?.push(run);
    else groups.push([run]);
  }
  return groups;
}

/** Changes the words, and leaves the spaces around them where they were. */
const inside = (text: string, change: (words: string) => string): string =>
  text.replace(/\S(?:[^]*\S)?/, change);

export function textOfRuns(runs: Run[]): string {
  const withAddress = (link: Run[]): string =>
    inside(link.map(({ text }) => text).join(''), (words) => linked(words, link[0]?.address));
  const filled = runs.filter(({ text }) => text !== '');
  return stretches(filled, 'isStruck')
    .map((stretch) => {
      const text = stretches(stretch, 'address').map(withAddress).join('');
      return stretch[0]?.isStruck ? text.replace(/.+/g, (line) => inside(line, struck)) : text;
    })
    .join('');
}

/** A paragraph's block, if it has text. One that starts with a box is an item. */
export function paragraphOf(runs: Run[], shape: Shape): Block[] {
  const first = runs.findIndex(({ text }) => text.trim() !== '');
  if (first < 0) return [];
  const mark = shape.kind === 'heading' || shape.kind === 'code' ? null : LEADING_BOX.exec(runs[first]!.text);
  const rest = mark ? runs.with(first, { ...runs[first], text: mark.input.slice(mark[0].length) }) : runs;
  const block: Block = { ...shape, text: textOfRuns(rest).trim() };
  if (mark) Object.assign(block, { kind: 'item', depth: shape.depth ?? 1, isDone: /[☑☒✅]/.test(mark[0]) });
  const words = rest.filter(({ text }) => /[\p{L}\p{N}]/u.test(text));
  if (words.length > 0 && words.every(({ isBold }) => isBold)) block.isBold = true;
  return block.text === '' && !mark ? [] : [block];
}

/** A paragraph of a word processor, where a style makes a title or a heading, and a heading may be numbered. */
export function styledParagraph(runs: Run[], shape: Shape, level: number | 'title' | undefined): Block[] {
  const { line, number } = shape;
  if (!level) return paragraphOf(runs, shape);
  return paragraphOf(runs, { kind: 'heading', line }).flatMap(({ text }): Block[] => {
    if (level === 'title') return property('title', text, line);
    return [{ kind: 'heading', text: number ? `${number} ${text}` : text, line, depth: level }];
  });
}

export function property(name: string, value: string | undefined, line = 1): Block[] {
  return value?.trim() ? [{ kind: 'property', text: `${name}: ${oneLine(value)}`, line }] : [];
}

/** Word's own names are English in every language, but other programs translate them. */
const HEADING_STYLE = /^(?:heading|überschrift|titre|t[ií]tulo|titolo|kop|заголовок|标题|見出し) ?([1-9])$/i;

export function levelOfStyle(name = ''): number | 'title' | undefined {
  return /^title$/i.test(name) ? 'title' : Number(HEADING_STYLE.exec(name)?.[1]) || undefined;
}

const ROMAN = {
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
};

/** A number in the manner of `1`, `a`, `A`, `i` or `I`, as HTML and OpenDocument name them. */
export function numeral(count: number, manner = '1'): string {
  if (!/^[ai]$/i.test(manner) || count < 1 || count > 3999) return String(count);
  let text = '';
  let rest = count;
  if (/a/i.test(manner)) text = String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));
  else
    for (const [letters, value] of Object.entries(ROMAN))
      for (; rest >= value; rest -= value) text += letters;
  return /[AI]/.test(manner) ? text.toUpperCase() : text;
}

/** The address in a word processor's field, such as `HYPERLINK "https://example.org"`. */
export function addressInField(instruction: string): string | undefined {
  return /^\s*HYPERLINK\s+"?([^\s"\\][^\s"]*)/i.exec(instruction)?.[1];
}
