/** Options that make a reading command write or run something. Long ones may be abbreviated. */
const HAZARDS = new Map<string, RegExp>([
  ['find', /^-(delete|fprint|fls|files0|L$|follow)/],
  ['sed', /^(-[a-zA-Z]*[iI]|--i)/],
  ['sort', /^(-[a-zA-Z]*[oT]|--(o|co|fil|t))/],
  ['rg', /^(--(pre(=|$)|hostname-bin|search-zip|follow)|-[a-zA-Z]*[zL])/],
  ['grep', /^(-[a-zA-Z]*R|--der)/],
  ['tree', /^-[a-zA-Z]*[oRl]/],
  ['file', /^(-[a-zA-Z]*[Cf]|--(co|f))/],
  ['tar', /^(-[a-zA-Z]*[hIT]|--(files-from|deref|to-command|use-comp|checkpoint-a))/],
  ['wc', /^--f/],
  ['du', /^--f/],
  ['date', /^(-[a-zA-Z]?s|--s|\d)/],
  ['git', /^--(out(p(ut?)?)?(=|$)|ext(-|$)|op|upload-p|receive-p|exec)/],
  ['git status', /^(-[a-zA-Z]*v|--v)/],
  ['git stash', /^(-[a-zA-Z]*[pU]|--(patch|unified|cc|binary|word-diff|color-words))/],
  ['git grep', /^-[a-zA-Z]*O/],
  ['git rebase', /^-[a-zA-Z]*x/],
  ['git push', /^(-[a-zA-Z]*[fd]|--(for|de|mi|pru)|[+:])/],
  ['git reset', /^--h/],
  ['git branch', /^(-[a-zA-Z]*[dDmMcCfut]|--(d|mov|cop|forc|set|unset|edit))/],
  ['npm', /^--(script-shell|node-options|userconfig|globalconfig)/],
]);

const ADDRESS = String.raw`(\d+|\$|/[^/\\[]*/)`;
const PIECE = String.raw`([^/\\[\n]|\\.|\[[^/\]\n[]+\])*`;
const SED_STEP = new RegExp(`^(${ADDRESS}(,\\+?${ADDRESS})?)?([pdq=]|s/${PIECE}/${PIECE}/[gipI\\d]*)?$`);

const operandsOf = (given: string[]): string[] => given.filter((word) => !/^-./.test(word));

export function hazardsOf([name = '', ...given]: string[]): string[] {
  const patterns = [HAZARDS.get(name), HAZARDS.get(`${name} ${given[0]}`)];
  const hazards = given.filter((word) => patterns.some((pattern) => pattern?.test(word)));
  // The second file of uniq is its output, and a name given to git branch makes a branch.
  if (name === 'uniq') hazards.push(...operandsOf(given).slice(1));
  const isListing = given.some((word) => /^--(list|contains|merged|no-merged)$/.test(word));
  if (name === 'git' && given[0] === 'branch' && !isListing && hazards.length === 0)
    return operandsOf(given).slice(1);
  return hazards;
}

function isPlainSed(given: string[]): boolean {
  if (!given.every((word) => /^(?!-)|^-[nErsz]*(e|i(\.\w+)?)?$|^--(quiet|in-place)$/.test(word)))
    return false;
  const named = given.filter((_, index) => /^-[nErsz]*e$/.test(given[index - 1] ?? ''));
  const scripts = named.length > 0 ? named : operandsOf(given).filter(Boolean).slice(0, 1);
  return scripts.every(
    (script) => script.length < 1000 && script.split(';').every((step) => SED_STEP.test(step.trim())),
  );
}

/** Why a command cannot be judged from its words, whatever the rules allow. */
export function doubtAbout([name = '', ...given]: string[]): string | undefined {
  if (name === 'sed' && !isPlainSed(given)) return 'This sed script may write files or run commands.';
  if (/^[gm]?awk$/.test(name) && given.some((word) => /system|getline|ARGV|[|>@]|^-[^Fv]/.test(word))) {
    return 'This awk script may write files or run commands.';
  }
  // Like a test, this runs what the workspace's files say, so a rule may allow it.
  if (/^(source|\.)$/.test(name) && /^[\w./-]+\/bin\/activate$/.test(given.join(' '))) return undefined;
  const isAboutVariable = /^(test|\[|printf)$/.test(name) && given.some((word) => /^-(v|R$)/.test(word));
  if (
    isAboutVariable ||
    /^(alias|hash|shopt|enable|source|\.|let|pushd|popd|unset|mapfile|readarray)$/.test(name)
  ) {
    return `${name} can change what the commands after it do.`;
  }
  const isUsualSetting = (word: string): boolean => /^([-+][euxo]+|pipefail|errexit|nounset)$/.test(word);
  return name === 'set' && !given.every(isUsualSetting) ? 'set can change how commands are read.' : undefined;
}

const HARMLESS =
  /^(CI|NODE_ENV|DEBUG|(NO|FORCE)_COLOR|TERM|TZ|LANG|LC_[A-Z]+|COLUMNS|PORT|LOG_LEVEL|VERBOSE|RUST_(LOG|BACKTRACE)|PYTHON(UNBUFFERED|DONTWRITEBYTECODE)|CGO_ENABLED|GOOS|GOARCH|NODE_NO_WARNINGS)=|^(GIT_)?PAGER=(cat)?$/;

/** Too many variables change what runs to list them, so the harmless ones are listed instead. */
export function isHarmlessAssignment(assignment: string, isExported: boolean): boolean {
  if (HARMLESS.test(assignment)) return true;
  return !isExported && /^(?!npm_|\w*_proxy=|(cd|f|module_)?path=)[a-z_][a-z\d_]*=/.test(assignment);
}
