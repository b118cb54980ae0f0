import type { Block } from './blocks.ts';

/** A document of any format, as a tree. A section holds what is under it, and a list hangs from what heads it. */
export interface Branch extends Block {
  children: Branch[];
  /** It heads only the list that follows. */
  isLeadIn?: boolean;
}

const BELOW_ALL_HEADINGS = 10;
const LONGEST_TITLE = 100;
const MOST_BLOCKS_BETWEEN_STEPS = 4;
const DEEPEST = 24;
export const ENDS_IN_COLON = /[:：](?: ?\(\S+\))?\s*$/;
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
