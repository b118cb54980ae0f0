import { weighRules } from '../policy/bond-engine.ts';
import type { ToolAction } from '../protocol/tool-calls.ts';
import type { Judgement, Surroundings } from './judgement.ts';
import { ASK, type Finding, notUnderstood, type Part } from './parts.ts';
import { judgePath, judgeText } from './path-policy.ts';
import { matchesTool } from './patterns.ts';
import { from, isFolder, withHome } from './real-path.ts';
import { judgeRun } from './shell/command-policy.ts';
import { type Effort, freshEffort } from './shell/effort.ts';
import { partsOfCommand } from './shell/script.ts';

type Marked = Finding & { written?: string | undefined };

const distinct = <Item>(items: Item[]): Item[] => [
  ...new Map(items.map((item) => [JSON.stringify(item), item])).values(),
];

function judgeTool(name: string, { rules }: Surroundings): Finding {
  const matching = rules.filter((rule) => rule.kind === 'tool' && matchesTool(rule.pattern, name));
  const decision = weighRules(matching) ?? { verdict: ASK, rules: ['default:unknown-tool'] };
  const reason = `The tool ${name} ${decision.verdict === 'deny' ? 'is denied by a rule' : 'needs approval'}.`;
  return {
    ...decision,
    reason,
    always: /^[\w.:/ -]+$/.test(name) ? { kind: 'tool', pattern: name } : undefined,
  };
}

function judgePart(part: Part, surroundings: Surroundings): Finding | undefined {
  if (part.type === 'touch') return judgePath(part, surroundings);
  if (part.type === 'run') return judgeRun(part, surroundings.rules);
  return part.type === 'text' ? judgeText(part.text, surroundings) : notUnderstood(part.why);
}

function judgeAction(action: ToolAction, surroundings: Surroundings, effort: Effort): Marked[] {
  if (action.type === 'tool') {
    const named = judgeText(JSON.stringify(action.input ?? ''), surroundings);
    return [named ?? judgeTool(action.name, surroundings)];
  }
  if (action.type === 'command') {
    return partsOfCommand(action.text, surroundings, effort).flatMap((part) => {
      const finding = judgePart(part, surroundings);
      return finding ? [{ ...finding, written: part.written }] : [];
    });
  }
  // Agents' file tools differ on whether `~` is the home folder or a plain name.
  return distinct([withHome(action.path, surroundings.userHome), action.path]).map((spelling) => {
    const path = from(surroundings.cwd, spelling);
    return judgePath({ type: 'touch', path, access: action.type, recursive: isFolder(path) }, surroundings);
  });
}

function rulesToAllow(asking: Finding[], { rules }: Surroundings): Judgement['always'] {
  const offers = new Map<string, Judgement['always'][number]>();
  for (const { always, rules: deciding } of asking) {
    if (!always) return [];
    const key = `${always.kind} ${always.pattern}`;
    const asks = deciding.filter((id) => rules.some((rule) => rule.id === id));
    offers.set(key, { ...always, overrides: distinct([...(offers.get(key)?.overrides ?? []), ...asks]) });
  }
  return [...offers.values()];
}

/** Judges every part of a tool call by the fixed limits, then the rules, then the defaults. The strictest decides. */
export function judge(actions: ToolAction[], surroundings: Surroundings): Judgement {
  const effort = freshEffort();
  const findings = actions.flatMap((action) => judgeAction(action, surroundings, effort));
  const denied = findings.filter(({ verdict }) => verdict === 'deny');
  const asking = findings.filter(({ verdict }) => verdict === ASK);
  const deciding = [denied, asking].find((some) => some.length > 0) ?? findings;
  const held = [...denied, ...asking];
  return {
    verdict: deciding[0]?.verdict ?? 'allow',
    rules: distinct(deciding.flatMap(({ rules }) => rules)),
    reasons: distinct(held.map(({ reason }) => reason)),
    marks: [...new Set(held.flatMap(({ written }) => written ?? []))],
    always: denied.length > 0 ? [] : rulesToAllow(asking, surroundings),
    paths: distinct(findings.flatMap(({ path }) => path ?? [])).toSorted(),
  };
}
