/** What is left of the work that one tool call may cause. */
export interface Effort {
  left: number;
}

export const DEEPEST_NESTING = 64;

function depthOf(text: string): number {
  let [depth, deepest] = [0, 0];
  for (const [bracket] of text.matchAll(/[()[\]{}]/g)) {
    depth = '([{'.includes(bracket) ? depth + 1 : Math.max(0, depth - 1);
    deepest = Math.max(deepest, depth);
  }
  return deepest;
}

/** The parser reads the rest of the text again at each level, so this comes first. A quoted bracket may or may not count. */
export const isTooDeep = (text: string): boolean =>
  [text, text.replaceAll(/\\.|'[^']*'|"[^"]*"/gs, '')].some((each) => depthOf(each) > DEEPEST_NESTING);

export const freshEffort = (): Effort => ({ left: 30_000 });

/** Throws the same error as nesting that overflows the stack: both mean that the command is too large. */
export function spend(effort: Effort, steps: number): void {
  effort.left -= steps;
  if (effort.left < 0) throw new RangeError('The command is too large to judge.');
}
