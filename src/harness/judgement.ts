import type { Decision } from '../policy/bond-engine.ts';
import type { Rule } from '../protocol/rules.ts';

/** Where a tool call is made, and what applies there. Every path is a real one. */
export interface Surroundings {
  cwd: string;
  /** The registered workspace that the agent works in, if any. */
  workspace: string | undefined;
  /** What `~` stands for. */
  userHome: string;
  /** The node's home and the vault. */
  forbidden: string[];
  /** A sandbox hides the workspace's secret files from this agent. */
  isSandboxed: boolean;
  /** Only those that are in force and meant for this agent. */
  rules: readonly Rule[];
}

export interface Judgement extends Decision {
  /** In plain words, one for each part that is not allowed. */
  reasons: string[];
  /** The parts of the call's commands that need approval or are denied, as written there. */
  marks: string[];
  /** The shortest rules that would allow the parts that ask; none where some part can only be approved once. */
  always: Pick<Rule, 'kind' | 'pattern' | 'overrides'>[];
  /** Every real path that the call was found to touch. An approval is bound to these. */
  paths: string[];
}
