import type { GitSweep } from '../../../protocol/sweeps.ts';
import { gitGrepListing } from './searches.ts';

const anyOf = (patterns: string): RegExp => new RegExp(`^(${patterns.split(/\s+/).join('|')})$`, 's');

const SHOWS_LINES =
  /^-[a-zA-Z]*[cpuLUW]|^--(patch|unified|cc$|dd$|binary|word-diff|color-words|check|remerge|diff-merges|function)/;
const SUMMARY = anyOf('-s --(no-patch|quiet|name-only|name-status|(num|short)?stat(=.*)?)');
const TAKES_NEXT_WORD = anyOf('-[nSG] --(max-count|skip|since|after|until|before|author|committer|grep)');
/** These choose commits and files. No other option reaches the node's own git, as some write or run a program. */
const CHOOSES = anyOf(String.raw`-n?\d+ -[SG].+ -[icmEFPR] --diff-filter=[ADM]+
  --(max-count|skip|since|after|until|before|author|committer|grep|branches|tags|remotes)=.*
  --(cached|staged|merge-base|all|branches|tags|remotes|not|merges|no-merges|first-parent|follow|reverse|cc)
  --(full-diff|full-history|ancestry-path|cherry-pick|(left|right)-only|(topo|date)-order|no-walk|root)
  --(all-match|invert-grep|regexp-ignore-case|pickaxe-(all|regex))`);
/** These change only how the same files are shown. */
const LAYOUT =
  anyOf(String.raw`-[abpsuwzW]+ -[UMC]\d*%? --(patch|no-patch|patch-with-stat|raw|binary|text|check)
  --(oneline|graph|exit-code|quiet|name-only|name-status|(compact-)?summary|relative|full-index|function-context)
  --((num|short)?stat|decorate|color(-words|-moved)?|word-diff|format|pretty|abbrev(-commit)?|find-renames)(=.*)?
  --(unified|date|diff-algorithm|(src|dst)-prefix)=.* --(minimal|patience|histogram|left-right|notes)
  --ignore-(all-space|space-change|space-at-eol|cr-at-eol|blank-lines)
  --no-(color|ext-diff|textconv|renames|prefix|decorate|notes|show-signature)`);

const NAMES_ONLY = `--name-only -z --format= --no-renames --no-relative --no-ext-diff --no-textconv
  --ignore-submodules=dirty`.split(/\s+/);

/** Nothing, where an option is unknown. */
function choiceIn(given: string[]): { choice: string[]; isSummary: boolean } | undefined {
  const [choice, rest] = [[] as string[], [...given]];
  let isSummary = false;
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') choice.push(word, ...rest.splice(0));
    // git looks for `--` before it reads any option's value.
    else if (TAKES_NEXT_WORD.test(word) && rest[0] !== '--') choice.push(word, ...rest.splice(0, 1));
    else if (!word.startsWith('-') || CHOOSES.test(word)) choice.push(word);
    else if (LAYOUT.test(word)) isSummary ||= SUMMARY.test(word);
    else return undefined;
  }
  return { choice, isSummary };
}

/** Nothing, where a git command shows no lines of files other than those it names. */
export function gitSweepOf([command = '', ...given]: string[], cwd: string): GitSweep | undefined {
  if (command === 'grep') return { style: 'git', cwd, listing: gitGrepListing(given) };
  if (!/^(diff|show|log)$/.test(command)) return undefined;
  const options = given.filter((word) => word.startsWith('-'));
  const parsed = choiceIn(given);
  const isSummary = parsed?.isSummary ?? SUMMARY.test(given[0] ?? '');
  if ((command === 'log' || isSummary) && !options.some((word) => SHOWS_LINES.test(word))) return undefined;
  // `REVISION:PATH` and `-L RANGE:PATH` name their file.
  if (command === 'log' && options.every((word) => /^-(L|n|\d|-oneline)/.test(word))) return undefined;
  if (command === 'show' && given.length > 0 && given.every((word) => /^(?!-)[^:{]*:[^:/][^:]*$/.test(word)))
    return undefined;
  return { style: 'git', cwd, listing: parsed && [command, ...NAMES_ONLY, ...parsed.choice] };
}
