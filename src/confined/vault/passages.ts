import type { Sentence } from '../../protocol/jobs.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { dateIn } from '../../text/dates.ts';
import type { PassageText } from '../../text/passage.ts';
import { splitSentences } from '../../text/sentences.ts';
import type { Block } from './blocks.ts';

/** A document of any format, as a tree. A section holds what is under it, and a list hangs from what heads it. */
interface Branch extends Block {
  children: Branch[];
  /** It heads only the list that follows. */
  isLeadIn?: boolean;
}

const BELOW_ALL_HEADINGS = 10;
const LONGEST_TITLE = 100;
const MOST_BLOCKS_BETWEEN_STEPS = 4;
const DEEPEST = 24;
const ENDS_IN_COLON = /[:：](?: ?\(\S+\))?\s*$/;
const ENDS_SENTENCE = /[.!。！]["'”’)]?\s*$/;

const isText = ({ kind }: Block): boolean => kind === 'prose' || kind === 'lines';
const isListed = (block: Block | undefined): boolean =>
  block !== undefined && block.kind !== 'heading' && !isText(block);

function branchOf(block: Block, next: Block | undefined): Branch {
  const branch = { ...block, children: [] };
  const { text, isBold, depth } = block;
  if (!next || next.kind === 'heading') return branch;
  if (block.kind === 'item') {
    const isBeside =
      next.kind === 'item' && next.depth === depth && !block.number && block.isDone === undefined;
    const headsSiblings = isBeside && (ENDS_IN_COLON.test(text) || (isBold && !next.isBold));
    return headsSiblings ? { ...branch, isLeadIn: true } : branch;
  }
  if (!isText(block)) return branch;
  const isTitle = text.length <= LONGEST_TITLE && !ENDS_SENTENCE.test(text);
  if (isBold && isTitle && !depth)
    return { ...branch, kind: 'heading', depth: BELOW_ALL_HEADINGS, isLeadIn: isListed(next) };
  const heads = ENDS_IN_COLON.test(text)
    ? !next.isBold || isListed(next)
    : (isTitle || isBold) && next.kind === 'item';
  return heads ? { ...branch, isLeadIn: true } : branch;
}

function holds(parent: Branch, child: Branch): boolean {
  const [outer, inner] = [parent.depth ?? 0, child.depth ?? 0];
  if (child.kind === 'heading') return parent.kind === 'heading' && inner > outer;
  if (parent.kind === 'heading') return !parent.isLeadIn || isListed(child) || inner > 0;
  const isInside = child.kind === 'item' ? inner > outer : inner >= outer;
  if (parent.kind === 'item')
    return isInside || (parent.isLeadIn === true && inner === outer && !child.isLeadIn);
  if (!parent.isLeadIn || !isInside) return false;
  const [first] = parent.children;
  return !first || (isListed(first) && (child.kind === first.kind || inner > outer));
}

/** What stands between step 2 and step 3 belongs to step 2, however it is indented. */
function withinSteps(blocks: Block[]): Block[] {
  const result = [...blocks];
  let last = -1;
  for (const [at, { kind, number }] of blocks.entries()) {
    if (kind === 'heading') last = -1;
    if (kind !== 'item') continue;
    const step = blocks[last];
    const isNext = Number.parseInt(number ?? '') === Number.parseInt(step?.number ?? '') + 1;
    if (isNext && at - last <= MOST_BLOCKS_BETWEEN_STEPS + 1)
      for (let between = last + 1; between < at; between++)
        result[between] = { depth: step!.depth!, ...blocks[between]! };
    last = at;
  }
  return result;
}

export function outlineOf(written: Block[]): Branch[] {
  const blocks = withinSteps(written.filter(({ text }) => /[\p{L}\p{N}]/u.test(text)));
  const roots: Branch[] = [];
  const open: Branch[] = [];
  for (const [at, block] of blocks.entries()) {
    const branch = branchOf(block, blocks[at + 1]);
    while (open.length > 0 && (open.length >= DEEPEST || !holds(open.at(-1)!, branch))) open.pop();
    (open.at(-1)?.children ?? roots).push(branch);
    if (branch.kind === 'heading' || branch.kind === 'item' || branch.isLeadIn) open.push(branch);
  }
  return roots;
}

export type Section = Omit<PassageText, 'sentences'>;

/** Short paragraphs are joined until a passage has this many characters. A list stays whole while it fits a reply. */
const ENOUGH_CHARACTERS = 300;
const MOST = { characters: 2400, sentences: 64 };
const ADDRESS = / \((?:https?:\/\/|[^\s()@]{1,64}@)[^\s()]{1,300}\)/g;
/** While a text is cut into sentences, one private-use character stands for each address. */
const STAND_IN = { first: 0x100000, any: /[\u{100000}-\u{10fffd}]/gu };
/** A line that ends otherwise was ended by its writer. */
const RUNS_ON = /[.!?,;。！？，；]["'”’)]?$/;
const DATE_PROPERTY = /^(?:date|day|created(?: at| on)?|datum|fecha|data|日期):/i;

export const nameFrom = (text: string): string =>
  text.replace(ADDRESS, '').replace(/\s+/g, ' ').trim().slice(0, LIMITS.headingCharacters).toWellFormed();

function markerOf({ kind, depth = 0, number = '-', isDone }: Branch): string | undefined {
  const indent = '  '.repeat(Math.min(depth, 6));
  if (kind !== 'item') return indent || undefined;
  return `${indent.slice(2)}${number && `${number.slice(0, 12)} `}${isDone === undefined ? '' : isDone ? '[x] ' : '[ ] '}`;
}

function splitBlock({ kind, text, line }: Branch): Pick<Sentence, 'text' | 'linked' | 'line'>[] {
  const addresses: string[] = [];
  const marked = text
    .replace(STAND_IN.any, '')
    .replace(ADDRESS, (address) =>
      String.fromCodePoint(STAND_IN.first + ((addresses.push(address) - 1) % 0xfffd)),
    );
  const parts = kind === 'lines' || kind === 'code' ? marked.split('\n') : [marked];
  return parts.flatMap((part, index) =>
    splitSentences(part).map((piece) => {
      const place = line + index + piece.lineOffset;
      if (addresses.length === 0) return { text: piece.text, line: place };
      const linked = piece.text.replace(
        STAND_IN.any,
        (mark) => addresses[mark.codePointAt(0)! - STAND_IN.first]!,
      );
      const isKept = linked !== piece.text && linked.length <= LIMITS.wholeCharacters;
      return { text: piece.text.replace(STAND_IN.any, ''), line: place, ...(isKept && { linked }) };
    }),
  );
}

/** Cuts a document's tree into passages. None crosses a heading, and each has the sentences that head its own. */
export function cutPassages(note: Section, tree: Branch[]): PassageText[] {
  const passages: PassageText[] = [];
  const [first, ...others] = tree.filter(({ kind }) => kind !== 'property');
  const title = others.length === 0 && first?.depth === 1 ? first : undefined;
  let open: PassageText | undefined;
  let isRest = false;
  let [characters, listed, next] = [0, 0, 0];

  function add(sentence: Sentence, section: Section, leads: Sentence[]): void {
    if (
      open &&
      (characters + sentence.text.length > MOST.characters || open.sentences.length >= MOST.sentences)
    )
      close(sentence.kind !== undefined);
    if (!open) {
      passages.push((open = { ...section, ...(isRest && { isRest }), sentences: [...leads] }));
      [characters, listed] = [0, 0];
    }
    open.sentences.push(sentence);
    characters += sentence.text.length;
    if (sentence.kind) listed += sentence.text.length;
  }

  function close(isCut = false): void {
    if (open && isCut) open.isCut = true;
    isRest = open?.isCut ?? false;
    open = undefined;
  }

  function addBlock(branch: Branch, section: Section, above: Sentence[]): void {
    const kind =
      branch.kind === 'prose' || branch.kind === 'lines' || branch.kind === 'heading'
        ? undefined
        : branch.kind;
    const isParagraph = !kind && above.length === 0;
    if (
      isParagraph
        ? characters >= (listed ? LIMITS.wholeCharacters : ENOUGH_CHARACTERS)
        : listed >= LIMITS.wholeCharacters
    )
      close(!isParagraph);
    const marker = markerOf(branch);
    let block = next;
    let [leads, head]: [Sentence[], Sentence | undefined] = [above, undefined];
    const pieces = splitBlock(branch);
    for (const [index, piece] of pieces.entries()) {
      const before = pieces[index - 1];
      const isOwnLine =
        branch.kind === 'lines' || branch.kind === 'code' || (!kind && !RUNS_ON.test(before?.text ?? ''));
      if (isOwnLine && piece.line !== before?.line) block = next;
      const sentence: Sentence = { ...piece, at: next, block };
      next += 1;
      if (kind) sentence.kind = kind;
      if (marker) sentence.marker = marker;
      if (leads.length > 0) sentence.under = leads.at(-1)!.at;
      add(sentence, section, leads);
      if (branch.isScan) open!.isScan = true;
      // The rest of an item or a row means little without its start, and a line's colon heads the lines below it.
      const endsInColon = kind !== 'code' && ENDS_IN_COLON.test(piece.text);
      if (index === 0 && kind && kind !== 'code') leads = [...above, (head = sentence)];
      else if (endsInColon && piece.line !== pieces[index + 1]?.line)
        leads = [...above, ...(head ? [head] : []), sentence];
      else if (branch.isLeadIn && !kind && index === pieces.length - 1) leads = [...above, sentence];
    }
    for (const child of branch.children) addBlock(child, section, leads);
  }

  function addSection(branches: Branch[], outer: Section): void {
    const dated = branches.find(({ kind, text }) => kind === 'property' && DATE_PROPERTY.test(text));
    const date = dated && dateIn(dated.text);
    const section = date ? { ...outer, date } : outer;
    for (const branch of branches) {
      if (branch.kind !== 'heading') {
        addBlock(branch, section, []);
        continue;
      }
      close();
      // A heading with nothing below it is a statement of its own.
      if (branch.children.length === 0) addBlock({ ...branch, depth: 0 }, section, []);
      const own = dateIn(branch.text);
      const headings = [...section.headings, nameFrom(branch.text)];
      const { isTop: _isTop, ...inner } = section;
      addSection(branch.children, {
        ...(branch === title ? section : inner),
        headings,
        ...(own && { date: own }),
      });
      close();
    }
  }

  addSection(tree, { ...note, isTop: true });
  return passages;
}
