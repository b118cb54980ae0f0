import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Core } from '../actors/core.ts';
import { standingOf } from '../actors/standing.ts';
import { isInForce, isRuleFor, weighRules, type Decision } from '../policy/bond-engine.ts';
import type { Rule } from '../protocol/rules.ts';
import type { Surroundings } from './judgement.ts';
import { forbiddenFolders } from './workspaces.ts';

function rulesFor({ store }: Core, asker: string): Rule[] {
  const standing = standingOf(store, asker);
  return store.rules.current().filter((rule) => isInForce(rule, Date.now()) && isRuleFor(rule, standing));
}

/** A run's workspace is the one that it was started in, whatever folder it claims to be in. */
export function surroundingsOf(core: Core, asker: string, folder: string): Surroundings {
  const { runs, workspaces } = core.store;
  const cwd = existsSync(folder) ? realpathSync(folder) : folder;
  const run = runs.of(asker);
  const workspace = run?.workspace ?? workspaces.holding(cwd);
  return {
    cwd,
    workspace,
    workspaces: workspaces.all(),
    userHome: homedir(),
    forbidden: forbiddenFolders(core),
    isSandboxed: run !== undefined,
    rules: rulesFor(core, asker),
  };
}

/** An agent's question to a peer leaves the machine, so without a rule it needs the owner. */
export function decideQuestion(core: Core, asker: string, peer: string): Decision {
  const matching = rulesFor(core, asker).filter(
    (rule) => rule.kind === 'question' && [peer, '*'].includes(rule.pattern),
  );
  return weighRules(matching) ?? { verdict: 'approval-required', rules: ['default:agent'] };
}
