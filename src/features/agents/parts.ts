import type { Decision } from '../../policy/bond-engine.ts';
import type { Rule } from '../../protocol/rules.ts';
import type { Sweep } from '../../protocol/sweeps.ts';
import { isBeneath } from '../../system/real-path.ts';

/** The files that did not exist until an agent's call named them: when it last wrote each, and the text's hash if known. */
export type MadeFiles = Map<string, { at: number; digest?: string | undefined }>;

/** Where a tool call is made, and what applies there. Every path is a real one. */
export interface Surroundings {
  cwd: string;
  /** The registered workspace that the agent works in, if any. */
  workspace: string | undefined;
  /** All that are registered. */
  workspaces?: string[];
  /** What `~` stands for. */
  userHome: string;
  /** The node's home and the vault. */
  forbidden: string[];
  /** Where the node itself listens. */
  ownPorts?: number[];
  made?: MadeFiles | undefined;
  /** Only in a run. */
  guard?: 'cards' | 'sandbox' | undefined;
  /** Only those that are in force and meant for this agent. */
  rules: readonly Rule[];
}

/** Where a grant for this folder holds: in the innermost workspace around it, or else in that folder alone. */
export function placeOf(folder: string, { workspace, workspaces = [] }: Surroundings): string {
  const around = (each: string | undefined): boolean => each !== undefined && isBeneath(each, folder);
  return workspaces.toSorted().findLast(around) ?? [workspace].find(around) ?? folder;
}

/** A run cannot claim another workspace's grants by naming a folder there. */
export function placeOfAgent(surroundings: Surroundings): string {
  const { cwd, workspace } = surroundings;
  return placeOf(workspace === undefined || isBeneath(workspace, cwd) ? cwd : workspace, surroundings);
}

/** The rules that hold where the agent works. */
export function rulesHere(surroundings: Surroundings): Rule[] {
  const place = placeOfAgent(surroundings);
  return surroundings.rules.filter(({ workspace = place }) => workspace === place);
}

export interface Judgement extends Decision {
  /** In plain words, one for each part that is not allowed. */
  reasons: string[];
  /** The parts of the call's commands that need approval or are denied, as written there. */
  marks: string[];
  /** The narrowest rules that would allow the parts that ask; none where some part can only be approved once. */
  always: Pick<Rule, 'kind' | 'pattern' | 'overrides' | 'workspace' | 'reach'>[];
  /** Every real path that the call was found to touch. An approval is bound to these. */
  paths: string[];
  /** Those that it writes as data, and so may make. */
  writes: string[];
}

export interface Touch {
  type: 'touch';
  /** Absolute, with its links and `..` not yet resolved. */
  path: string;
  access: 'read' | 'write';
  recursive: boolean;
  /** It learns what is there, and no file's text. */
  onlyNames?: boolean;
  /** It is only read or written: nothing in the call would run it, or put another file in its place. */
  isData?: boolean;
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
  isDataWrite?: boolean;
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
