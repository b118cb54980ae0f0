import type { Decision } from '../../policy/bond-engine.ts';
import type { Sweep } from '../../protocol/sweeps.ts';
import type { Judgement } from './judgement.ts';

export interface Touch {
  type: 'touch';
  /** Absolute, with its links and `..` not yet resolved. */
  path: string;
  access: 'read' | 'write';
  recursive: boolean;
  /** It learns what is there, and no file's text. */
  onlyNames?: boolean;
  /** A repository, from which git can show any file. */
  isWhole?: boolean;
  /** More likely a subcommand or a branch. The defaults judge its folder instead. */
  isBareWord?: boolean;
}

export interface Run {
  type: 'run';
  words: string[];
  cwd: string;
  /** A pipe, a redirection or a variable tells it more than its words do. */
  hasUnseenInput: boolean;
  /** Words that make a harmless command do more. Only a rule that names them allows it. */
  hazards: string[];
  /** A wrapper needs no rule of its own, as what it runs is judged. */
  isWrapper: boolean;
}

/** One thing that a call does. `written` is the piece of a command that it came from. */
export type Part = (
  | Touch
  | Run
  | { type: 'sweep'; sweep: Sweep }
  | { type: 'unclear'; why: string }
  | { type: 'text'; text: string }
) & {
  written?: string;
};

export interface Finding extends Decision {
  reason: string;
  /** The rule that would allow this part from now on. */
  always?: Omit<Judgement['always'][number], 'overrides'> | undefined;
  path?: string;
  written?: string | undefined;
}

export const ASK = 'approval-required';

export const notUnderstood = (reason: string): Finding => ({
  verdict: ASK,
  rules: ['limit:not-understood'],
  reason,
});

/** Whether the owner could read it as a rule, on one line. */
export const fitsRule = (pattern: string): boolean => pattern.length <= 1024 && !/\p{C}/u.test(pattern);

export const shortened = (text: string): string => (text.length > 120 ? `${text.slice(0, 120)}…` : text);
