import { basename } from 'node:path';
import { weighRules } from '../../policy/bond-engine.ts';
import type { Rule } from '../../protocol/rules.ts';
import { IGNORE_FILES, type Sweep } from '../../protocol/sweeps.ts';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import type { Places } from '../../sandbox/roles.ts';
import { from, isFolder, isPresent, realPath, withHome } from '../../system/real-path.ts';
import {
  ASK,
  type Finding,
  fitsRule,
  type Judgement,
  placeOfAgent,
  rulesHere,
  type Surroundings,
  notUnderstood,
  type Part,
} from './parts.ts';
import { judgeSweeps, judgePath, judgeText } from './path-policy.ts';
import { matchesTool } from './patterns.ts';
import { judgeRun } from './shell/command-policy.ts';
import { partsOfCommand } from './shell/script.ts';
import { endingsOf, ripgrepFilter } from './shell/searches.ts';
import { freshEffort } from './shell/words.ts';

type ToolUse = Extract<ToolAction, { type: 'tool' }>;

const MOVES = /(^|\/)(mv|ln|rsync|tar|unzip|stash)$/;
const FETCHES = /(fetch([_-]?(url|page))?$|^fetch(ing)? )/i;
const SENDS = /^(method|body|data|headers)$/i;
const LOOKS_UP = /^(web )?(search|find|get|list|read|lookup|view|describe|resolve)\b/;
const ALSO_ACTS = /\b(and|or|then|replace|delete|remove|write|update|run|exec|execute|sql|url)\b/;

/** Whether the tool's own name, without its server's, says that it only looks something up. */
function onlyLooksUp(name: string): boolean {
  const words = (name.split('__').at(-1) ?? '').replaceAll(/[_-]|(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  return LOOKS_UP.test(words) && !ALSO_ACTS.test(words);
}

/** Every host that a fetch names, with an empty one for an address that cannot be read. */
function hostsOf({ name, input }: ToolUse): string[] {
  const fields = Object.entries(input ?? {});
  if (!FETCHES.test(name)) return [];
  const addresses = [['name', name], ...fields].flatMap(([key, value]) => {
    const texts = [value].flat().map((each) => (typeof each === 'string' ? each : JSON.stringify(each)));
    if (/^ur[li]s?$/i.test(key)) return texts;
    return texts.flatMap((text) =>
      [...text.matchAll(/\b(?=(\w{1,16}:\/\/\S{1,2000}))/g)].map((at) => at[1]!),
    );
  });
  const urls = addresses.map((address) => URL.parse(address));
  const hosts = urls.map((url) => (url && /^https?:$/.test(url.protocol) ? url.host.replace(/\.$/, '') : ''));
  return [...new Set(hosts.map((host) => (/^[\w.:[\]-]{1,260}$/.test(host) ? host : '')))];
}

const sendsData = ({ input }: ToolUse): boolean => Object.keys(input ?? {}).some((key) => SENDS.test(key));

/** An input that is judged as this fetch's is, with nothing of its addresses but their hosts. */
export function outlineOfFetch(action: ToolAction): object | null {
  const hosts = action.type === 'tool' ? hostsOf(action) : [];
  if (hosts.length === 0) return null;
  const urls = hosts.map((host) => host && `http://${host}`);
  return { urls, ...(sendsData(action as ToolUse) && { body: true }) };
}

/** A refusal holds on every port. */
const namesHost = ({ kind, pattern, effect }: Rule, host: string): boolean =>
  kind === 'fetch' &&
  (matchesTool(pattern, host) || (effect !== 'allow' && matchesTool(`${pattern}:*`, host)));

/** A fetch is judged for each host. Any other tool is granted for one input, unless it only looks things up. */
function judgeTool(use: ToolUse, rules: readonly Rule[]): Finding[] {
  const { name, input } = use;
  const exactly = input === undefined ? name : `${name} ${JSON.stringify(input)}`;
  const byName = rules.filter(
    ({ kind, pattern, reach }) =>
      kind === 'tool' && (reach === 'exact' ? pattern === exactly : matchesTool(pattern, name)),
  );
  const finding = (what: string, matching: Rule[], always: Finding['always']): Finding => {
    const decision = weighRules(matching) ?? { verdict: ASK, rules: ['default:unknown-tool'] };
    const reason = `${what} ${decision.verdict === 'deny' ? 'is denied by a rule' : 'needs approval'}.`;
    return { ...decision, reason, always };
  };
  const hosts = hostsOf(use);
  if (hosts.length > 0 && !hosts.includes('') && !sendsData(use)) {
    return hosts.map((host) => {
      const byHost = rules.filter((rule) => namesHost(rule, host));
      return finding(`Fetching from ${host}`, [...byName, ...byHost], { kind: 'fetch', pattern: host });
    });
  }
  const isOffered = /^[\w.:/ -]+$/.test(name) && input !== undefined;
  const isLookUp = onlyLooksUp(name) && hosts.length === 0 && !/"ur[li]s?":/i.test(exactly);
  const always: Finding['always'] = isLookUp
    ? { kind: 'tool', pattern: name }
    : fitsRule(exactly)
      ? { kind: 'tool', pattern: exactly, reach: 'exact' }
      : undefined;
  const refusals = rules.filter(
    (rule) => rule.effect !== 'allow' && hosts.some((host) => namesHost(rule, host)),
  );
  return [finding(`The tool ${name}`, [...byName, ...refusals], isOffered ? always : undefined)];
}

const distinct = <Item>(items: Item[]): Item[] => [
  ...new Map(items.map((item) => [JSON.stringify(item), item])).values(),
];

function judgePart(part: Part, surroundings: Surroundings): Finding | undefined {
  if (part.type === 'sweep') return undefined;
  if (part.type === 'touch') {
    const finding = {
      ...judgePath(part, surroundings),
      isDataWrite: part.access === 'write' && part.isData === true,
    };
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
    const touch: Part = { type: 'touch', path, access: action.type, recursive, onlyNames, isData: true };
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
  // What the agent made is no guide if the same call moves something else there.
  const moves = parts.some(
    (part) => part.type === 'run' && part.words.slice(0, 2).some((word) => MOVES.test(word)),
  );
  const before = moves ? { ...surroundings, made: undefined } : surroundings;
  for (const part of parts) {
    const finding = judgePart(part, before);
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

/** Where the sandbox is the guard, only a rule of the owner's makes a part ask. */
function leftToSandbox(finding: Finding): Finding {
  const isByDefault = finding.rules.every((rule) => /^(default|limit):/.test(rule));
  return finding.verdict === ASK && isByDefault
    ? { ...finding, verdict: 'allow', rules: ['default:sandbox'] }
    : finding;
}

function strictest(all: Finding[], surroundings: Surroundings): Judgement {
  const findings = surroundings.guard === 'sandbox' ? all.map(leftToSandbox) : all;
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
    writes: distinct(findings.flatMap(({ path, isDataWrite }) => (isDataWrite && path) || [])),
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
  // A run's repository must not choose what git reads, which could be a file outside its copy.
  const asksGit = named.verdict === 'allow' && !surroundings.guard;
  const wanted = sweeps.filter(({ style }) => style !== 'git' || asksGit);
  const swept = await judgeSweeps(wanted, surroundings, places);
  return { ...strictest([...findings, ...swept], surroundings), paths: named.paths };
}
