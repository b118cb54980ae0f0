import { weighRules } from '../../policy/bond-engine.ts';
import type { Rule } from '../../protocol/rules.ts';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import { ASK, type Finding, fitsRule } from './parts.ts';
import { matchesTool } from './patterns.ts';

type ToolUse = Extract<ToolAction, { type: 'tool' }>;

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

/** A refusal holds on every port. */
const namesHost = ({ kind, pattern, effect }: Rule, host: string): boolean =>
  kind === 'fetch' &&
  (matchesTool(pattern, host) || (effect !== 'allow' && matchesTool(`${pattern}:*`, host)));

/** A fetch is judged for each host. Any other tool is granted for one input, unless it only looks things up. */
export function judgeTool(use: ToolUse, rules: readonly Rule[]): Finding[] {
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
  const sends = Object.keys(input ?? {}).some((key) => SENDS.test(key));
  if (hosts.length > 0 && !hosts.includes('') && !sends) {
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
