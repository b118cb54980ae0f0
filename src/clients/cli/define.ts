import type { Command } from 'commander';
import type { ExitStatus, Invocation } from './invocation.ts';

/** Adds a command. `given` holds its arguments and options by name. */
export type Define = <Given = Record<string, unknown>>(
  about: { words: string; description: string; example: string },
  action: (invocation: Invocation, given: Given) => Promise<ExitStatus>,
) => Command;

/** Runs one command line, as `shell` and `demo` do many times over. */
export type Run = (words: string[], credentials: Invocation['credentials']) => Promise<ExitStatus>;

/** For an option that may be repeated. */
export const collect = (value: string, earlier: string[] | undefined): string[] => [
  ...(earlier ?? []),
  value,
];
