import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Core } from '../actors/core.ts';
import { AGENT } from '../actors/standing.ts';
import { isInForce, weighRules, type Decision } from '../policy/bond-engine.ts';
import { TRIGGER_SUBJECT, type Rule } from '../protocol/rules.ts';
import type { Surroundings } from './judgement.ts';
import { forbiddenFolders } from './workspaces.ts';

/** Whom a rule from this agent's card is for. A run that a trigger started has its trigger's allows, and no others. */
export function subjectOf({ store }: Core, asker: string): string {
  const trigger = store.runs.of(asker)?.triggerName;
  return trigger ? TRIGGER_SUBJECT + trigger : AGENT;
}

function rulesFor(core: Core, asker: string): Rule[] {
  const subject = subjectOf(core, asker);
  const applies = (rule: Rule): boolean =>
    rule.subject === subject || (rule.subject === AGENT && rule.effect !== 'allow');
  return core.store.rules.current().filter((rule) => isInForce(rule, Date.now()) && applies(rule));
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
