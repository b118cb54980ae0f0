import { parseArgs, type ParseArgsOptionsConfig } from 'node:util';
import { EVERY_FILE, type Filter, type Selection, type GitSweep } from '../../../protocol/sweeps.ts';

const ENDINGS = new Map(
  Object.entries({
    ts: '.ts .tsx .cts .mts',
    js: '.js .jsx .cjs .mjs .vue',
    py: '.py .pyi',
    go: '.go',
    rust: '.rs',
    java: '.java .jsp .jspx .properties',
    c: '.c .h .H .in .cats',
    css: '.css .scss',
    html: '.htm .html .ejs',
    md: '.md .markdown .mdown .mdwn .mkd .mkdn .mdx',
    json: '.json .lock .sarif',
    yaml: '.yaml .yml',
  }),
);

/** How the names end that ripgrep's types take. Any other type may take any file: `sh` takes `.env`. */
export const endingsOf = (types: string[]): string[] =>
  types.flatMap((type) => ENDINGS.get(type)?.split(' ') ?? ['']);

interface Option {
  name: string;
  value: string;
}

export interface Search {
  /** Undefined where it reads only the files that it names. */
  selection: Selection | undefined;
  /** Where it starts; the working folder, if there are none. */
  starts: string[];
  /** Files of patterns. */
  otherFiles: string[];
}

/** Each name is a letter or a long option, and takes a value if it ends in `=`. */
export const optionsNamed = (names: string): ParseArgsOptionsConfig =>
  Object.fromEntries(
    names
      .split(/\s+/)
      .map((name) => [name.replace('=', ''), { type: name.endsWith('=') ? 'string' : 'boolean' }]),
  );

const COMMON = `a b c i l n o q v w x F H I P A= B= C= e= f= m= regexp= file= after-context= before-context=
  context= max-count= text count ignore-case files-with-matches files-without-match line-number only-matching
  quiet invert-match word-regexp fixed-strings with-filename no-filename no-messages null`;
const GREP = optionsNamed(`${COMMON} h r s z E G L Z recursive extended-regexp perl-regexp color colour
  binary-files= include= exclude= exclude-dir=`);
const RIPGREP =
  optionsNamed(`${COMMON} . 0 p s u N S U g= j= r= t= d= M= T= glob= iglob= type= type-not= hidden
  no-ignore no-ignore-vcs color= sort= replace= max-depth= max-columns= max-filesize= smart-case case-sensitive
  multiline multiline-dotall pcre2 json heading no-heading no-line-number column vimgrep count-matches stats trim`);
const GIT_GREP = optionsNamed(
  `${COMMON} h p E L W extended-regexp perl-regexp name-only cached untracked heading break
  color no-color column full-name function-context show-function and or not all-match max-depth=`,
);

/** Nothing, where an option is unknown: it may take the next word, or widen the search. */
function read(given: string[], known: ParseArgsOptionsConfig) {
  const { tokens } = parseArgs({ args: given, options: known, strict: false, tokens: true });
  const options = tokens.flatMap((token) =>
    token.kind === 'option' ? { name: token.name, value: token.value ?? '' } : [],
  );
  if (options.some(({ name }) => !Object.hasOwn(known, name))) return undefined;
  const valuesOf = (names: RegExp): string[] =>
    options.filter(({ name }) => names.test(name)).map(({ value }) => value);
  const operands = tokens.filter((token) => token.kind === 'positional');
  const rest = operands.slice(valuesOf(/^(e|f|regexp|file)$/).length > 0 ? 0 : 1);
  const dashes = tokens.find(({ kind }) => kind === 'option-terminator')?.index ?? Infinity;
  return {
    options,
    valuesOf,
    starts: rest.map(({ value }) => value),
    beforeDashes: rest.filter(({ index }) => index < dashes).length,
    otherFiles: valuesOf(/^(f|file)$/),
  };
}

function grepFilter({ name, value }: Option): Filter[] {
  if (name === 'exclude-dir') return [{ glob: value, effect: 'exclude-folder' }];
  return name === 'include' || name === 'exclude' ? [{ glob: value, effect: name }] : [];
}

export const ripgrepFilter = (glob: string): Filter =>
  glob.startsWith('!') ? { glob: glob.slice(1), effect: 'exclude' } : { glob, effect: 'include' };

/** What a grep or a ripgrep would read, if all its options are understood. */
export function searchOf(name: string, given: string[]): Search | undefined {
  if (!/^([ef]?grep|rg)$/.test(name)) return undefined;
  const parsed = read(given, name === 'rg' ? RIPGREP : GREP);
  if (!parsed) return undefined;
  const { options, valuesOf, starts, otherFiles } = parsed;
  const count = (names: RegExp): number => valuesOf(names).length;
  if (name !== 'rg') {
    const selection: Selection = { ...EVERY_FILE, style: 'grep', filters: options.flatMap(grepFilter) };
    return { starts, otherFiles, selection: count(/^(r|recursive)$/) > 0 ? selection : undefined };
  }
  // ripgrep drops the sign in `-g=*.ts`, and applies every `--iglob` after the others.
  const globs = [...valuesOf(/^(g|glob)$/), ...valuesOf(/^iglob$/)].map((glob) => glob.replace(/^=/, ''));
  const types = valuesOf(/^(t|type)$/);
  const selection: Selection = {
    style: 'ripgrep',
    filters: globs.map(ripgrepFilter),
    skipsHidden: count(/^(\.|hidden)$/) === 0 && count(/^u$/) < 2,
    skipsIgnored: count(/^(u|no-ignore.*)$/) === 0,
    ...(types.length > 0 && { types: endingsOf(types) }),
  };
  return { starts, otherFiles, selection };
}

/** The arguments that make git list the files which a `git grep` would search, if all its options are understood. */
function gitGrepListing(given: string[]): string[] | undefined {
  const parsed = read(given, GIT_GREP);
  if (!parsed) return undefined;
  const { options, starts, beforeDashes } = parsed;
  const sources = options
    .filter(({ name }) => /^(cached|untracked)$/.test(name))
    .map(({ name }) => `--${name}`);
  const places = beforeDashes < starts.length ? starts.toSpliced(beforeDashes, 0, '--') : starts;
  return ['grep', '-lz', '--full-name', '--no-color', ...sources, '-e', '', ...places];
}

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
