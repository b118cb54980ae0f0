import { basename } from 'node:path';
import { IGNORE_FILES, type Sweep } from '../../protocol/sweeps.ts';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import type { Places } from '../../sandbox/roles.ts';
import { from, isFolder, isPresent, realPath, withHome } from '../../system/real-path.ts';
import {
  type Judgement,
  placeOfAgent,
  rulesHere,
  type Surroundings,
  ASK,
  type Finding,
  notUnderstood,
  type Part,
} from './parts.ts';
import { judgeSweeps, judgePath, judgeText } from './path-policy.ts';
import { judgeRun } from './shell/command-policy.ts';
import { partsOfCommand } from './shell/script.ts';
import { endingsOf, ripgrepFilter } from './shell/searches.ts';
import { freshEffort } from './shell/words.ts';
import { judgeTool } from './tool-policy.ts';

const distinct = <Item>(items: Item[]): Item[] => [
  ...new Map(items.map((item) => [JSON.stringify(item), item])).values(),
];

function judgePart(part: Part, surroundings: Surroundings): Finding | undefined {
  if (part.type === 'sweep') return undefined;
  if (part.type === 'touch') {
    const finding = judgePath(part, surroundings);
    return part.isBareWord && finding.rules[0]?.startsWith('default:') ? undefined : finding;
  }
  if (part.type === 'run') return judgeRun(part, surroundings);
  return part.type === 'text' ? judgeText(part.text, surroundings) : notUnderstood(part.why);
}

function partsOfFileAction(
  action: Extract<ToolAction, { path: string }>,
  { cwd, userHome }: Surroundings,
): Part[] {
  // Agents' file tools differ on whether `~` is the home folder or a plain name.
  return distinct([withHome(action.path, userHome), action.path]).flatMap((spelling): Part[] => {
    const path = from(cwd, spelling);
    const recursive = isFolder(path);
    const isListing = action.type === 'read' && !action.search;
    const onlyNames = isListing && (recursive || (path.includes('*') && !isPresent(path)));
    const touch: Part = { type: 'touch', path, access: action.type, recursive, onlyNames };
    if (action.type === 'write' || !action.search || !touch.recursive) return [touch];
    const { globs = [], fileType, skipsIgnored = false } = action.search;
    const sweep: Sweep = {
      style: 'search-tool',
      folder: path,
      cwd,
      access: 'read',
      filters: globs.map(ripgrepFilter),
      skipsHidden: false,
      skipsIgnored,
      ...(fileType && { types: endingsOf([fileType]) }),
    };
    return [touch, { type: 'sweep', sweep }];
  });
}

function examine(
  actions: ToolAction[],
  surroundings: Surroundings,
): { findings: Finding[]; sweeps: Sweep[] } {
  const effort = freshEffort();
  const findings: Finding[] = [];
  const parts = actions.flatMap((action) => {
    if (action.type === 'command') return partsOfCommand(action.text, surroundings, effort);
    if (action.type !== 'tool') return partsOfFileAction(action, surroundings);
    const forbidden = judgeText(JSON.stringify(action.input ?? ''), surroundings);
    findings.push(...(forbidden ? [forbidden] : judgeTool(action, rulesHere(surroundings))));
    return [];
  });
  for (const part of parts) {
    const finding = judgePart(part, surroundings);
    if (finding) findings.push({ ...finding, written: part.written });
  }
  // What an ignore file says now is no guide if the same call changes it.
  const changesIgnores = parts.some(
    (part) =>
      part.type === 'touch' &&
      part.access === 'write' &&
      IGNORE_FILES.includes(basename(realPath(part.path) ?? '')),
  );
  const widened = changesIgnores ? { skipsHidden: false, skipsIgnored: false } : {};
  const sweeps = parts.flatMap((part) =>
    part.type === 'sweep' ? { ...part.sweep, ...widened, written: part.written } : [],
  );
  return { findings, sweeps: distinct(sweeps) };
}

function rulesToAllow(asking: Finding[], surroundings: Surroundings): Judgement['always'] {
  const { rules } = surroundings;
  const offers = new Map<string, Judgement['always'][number]>();
  for (const { always, rules: deciding } of asking) {
    if (!always) return [];
    const key = JSON.stringify(always);
    const asks = deciding.filter((id) => rules.some((rule) => rule.id === id));
    offers.set(key, {
      workspace: placeOfAgent(surroundings),
      ...always,
      overrides: distinct([...(offers.get(key)?.overrides ?? []), ...asks]),
    });
  }
  return [...offers.values()];
}

function strictest(findings: Finding[], surroundings: Surroundings): Judgement {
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

/** Judges every part that a tool call spells out by the fixed limits, then the rules, then the defaults. The strictest decides. */
export function judge(actions: ToolAction[], surroundings: Surroundings): Judgement {
  return strictest(examine(actions, surroundings).findings, surroundings);
}

/** Also judges the files that its searches and copies would get at. An approval stays bound to the paths that it names. */
export async function judgeWithSweeps(
  actions: ToolAction[],
  surroundings: Surroundings,
  places: Places,
): Promise<Judgement> {
  const { findings, sweeps } = examine(actions, surroundings);
  const named = strictest(findings, surroundings);
  if (named.verdict === 'deny' || sweeps.length === 0) return named;
  // A run's repository must not choose what git reads, which could be a file that its own sandbox hides.
  const asksGit = named.verdict === 'allow' && !surroundings.isSandboxed;
  const wanted = sweeps.filter(({ style }) => style !== 'git' || asksGit);
  const swept = await judgeSweeps(wanted, surroundings, places);
  return { ...strictest([...findings, ...swept], surroundings), paths: named.paths };
}
