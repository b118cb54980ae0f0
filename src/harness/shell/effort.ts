/** What is left of the work that one tool call may cause. */
export interface Effort {
  left: number;
}

export const freshEffort = (): Effort => ({ left: 30_000 });

/** Throws the same error as nesting that overflows the stack: both mean that the command is too large. */
export function spend(effort: Effort, steps: number): void {
  effort.left -= steps;
  if (effort.left < 0) throw new RangeError('The command is too large to judge.');
}
