import type { Decision } from '../../policy/bond-engine.ts';
import type { Rule } from '../../protocol/rules.ts';
import { isBeneath } from '../../system/real-path.ts';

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
  /** A sandbox hides the workspace's secret files from this agent. */
  isSandboxed: boolean;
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
}
