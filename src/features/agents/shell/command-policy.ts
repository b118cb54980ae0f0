import { basename } from 'node:path';
import { join, split } from 'shlex';
import { weighRules } from '../../../policy/bond-engine.ts';
import type { Rule } from '../../../protocol/rules.ts';
import { STARTER_RULES } from '../../../protocol/starter-rules.ts';
import { realPath } from '../../../system/real-path.ts';
import { type Run, placeOf, type Surroundings, ASK, type Finding, fitsRule, shortened } from '../parts.ts';
import { UNKNOWN } from './words.ts';

/** Commands whose effect is known well enough to say which of their calls are alike. */
interface Family {
  /** Its leading words. */
  head: RegExp;
  /** Options that leave its effect as it is. One that ends in `=` takes a value. Without a list, all but its hazards. */
  options?: string;
  /** Options that change its effect. A grant is for one set of them. */
  modes?: string;
  /** The operands that may differ from call to call. A grant names any others. */
  operands?: RegExp;
}

const ANY = /^/;
const NAME = /^[^@+][^=]*$/;
const FILE = /^(?=.*[./])[^@+][^=]*$/;

const REPORTING = `-- -q --quiet --silent --verbose --color --no-color --reporter= --format= --output-format= --json
  --no-cache --watch --max-warnings= --strict --pretty`;
const TESTING = `${REPORTING} -t= -k= -m= -n= -x -s --run --bail --grep= --filter= --testNamePattern= --testPathPattern=
  --test-name-pattern= --runInBand --coverage --no-coverage --passWithNoTests --timeout= --maxWorkers= --project=`;
const PYTEST = `${TESTING} -v -l -ra -rA --tb= --lf --ff --maxfail= --durations= --collect-only --co --markers --no-header
  --cov --cov= --cov-report= --cov-fail-under= --no-cov --ignore= --deselect= --disable-warnings`;
const SCRIPT = '(npm|pnpm|yarn|bun)( run| run-script)?';
const CHECK = '(lint|check|typecheck|type-check|format|fmt|build)';
const family = (head: string, rest: Omit<Family, 'head'>): Family => ({
  head: new RegExp(`^(${head})$`),
  ...rest,
});

/** These only find a program and start it. */
const LAUNCHER =
  /^(npx|bunx|uvx|pnpm|yarn|(uv|poetry|pipenv|pdm) run|(npm|pnpm|yarn|bundle) exec|(uv run )?python[\d.]* -m)$/;
const PROJECT_PROGRAMS = /^(\.\/)?(node_modules\/\.bin|\.?venv\/bin|vendor\/bin)\//;

const FAMILIES: Family[] = [
  family(`${SCRIPT} test(:[\\w:-]+)?|npm t|vitest( run)?|jest|mocha|playwright test|node --test|deno test`, {
    options: TESTING,
    operands: NAME,
  }),
  family('pytest|unittest|rspec|phpunit', { options: PYTEST, operands: NAME }),
  family(`${SCRIPT} ${CHECK}(:[\\w:-]+)?`, { options: `${REPORTING} --fix`, operands: FILE }),
  family(`make( test| ${CHECK})?`, { options: '-s -k -j' }),
  family('tsc|eslint|oxlint|prettier|biome (check|lint|format)|ruff (check|format)|black|isort', {
    options: `${REPORTING} -p= --project= --ext= --select= --statistics --skipLibCheck`,
    modes: '--noEmit --fix --write --check --diff',
    operands: NAME,
  }),
  family('mypy|pyright|ty check|flake8|pylint|shellcheck', { options: REPORTING, operands: NAME }),
  family('cargo (test|build|check|clippy|fmt)', {
    options: `${REPORTING} -v -p= --package= --workspace --all --lib --test= --bin= --release --features= --all-features
      --all-targets --locked --nocapture -D=`,
    modes: '--check',
    operands: NAME,
  }),
  family('go (test|build|vet)', {
    options: '-v -race -short -cover -run= -count= -timeout= -bench=',
    operands: NAME,
  }),
  family('(npm|pnpm|yarn|bun) (install|i|ci)|uv sync', { options: '--silent --frozen-lockfile --no-audit' }),
  family('git add', { options: '-- -A -u -v -N --all --update', operands: ANY }),
  family('git commit', {
    options: '-- -m= --message= -F= --file= -a --all -q --quiet -s --signoff --allow-empty --no-edit',
    modes: '--amend',
    operands: ANY,
  }),
  family('git (checkout -b|switch( -c)?|restore --staged|mv)', { options: '-- -q --quiet', operands: NAME }),
  family('git merge', { options: '-m= -q --no-ff --ff-only --no-edit', operands: NAME }),
  family('git (push|pull|fetch)', { options: '-u --set-upstream -q --quiet -v --verbose --ff-only' }),
  family('gh (pr|issue|run) (view|list|diff|checks|status)', {
    options: '--json= --limit= -L= --state= --comments --log --log-failed',
    operands: /^#?[\w-]+$/,
  }),
  family('mkdir|touch|cp|mv', { options: '-- -p -v', modes: '-r -R', operands: ANY }),
  family('sed', { options: '-n -E -r -e=', modes: '-i', operands: ANY }),
  family(STARTER_RULES.map(({ pattern }) => pattern.replace("'['", String.raw`\[`)).join('|'), {
    operands: ANY,
  }),
];

const LONGEST_HEAD = 3;
const ABOUT_ITSELF = /^(--help|--version)$/;
const ADDRESS = /^\S*(:\/\/|@[\w.-]+:)\S*$/;

/** The words that a call shares with all calls of the same effect, and whether those may have other operands. */
interface Likeness {
  words: string[];
  reach: 'like' | 'options';
}

const listed = (options = ''): Set<string> => new Set(options.split(/\s+/));

/** The modes and operands that a grant must name. Nothing, if any word is not known to be harmless. */
function tellingWords(given: string[], family: Family): string[] | undefined {
  if (family.options === undefined) return [];
  const [options, modes] = [listed(family.options), listed(family.modes)];
  const [chosen, named] = [new Set<string>(), [] as string[]];
  const ahead = given.toReversed();
  for (let word = ahead.pop(); word !== undefined; word = ahead.pop()) {
    const [, option = word, attached] = /^(-[\w-]+)=(.*)$/s.exec(word) ?? [];
    if (!/^-./.test(word)) {
      if (!family.operands?.test(word)) named.push(word);
    } else if (modes.has(word)) chosen.add(word);
    else if (options.has(word)) continue;
    else if (options.has(`${option}=`)) {
      // Should this program's option take no value, the next word would be an option of its own.
      if (attached === undefined && /^-\S+$/.test(ahead.pop() ?? '')) return undefined;
    } else if (/^-[^-]./s.test(word)) {
      const [letter, rest] = [word.slice(0, 2), word.slice(2)];
      if (options.has(`${letter}=`) || (options.has(letter) && /^\d+$/.test(rest))) continue;
      if (rest.startsWith('-') || !(options.has(letter) || modes.has(letter))) return undefined;
      ahead.push(`-${rest}`, letter);
    } else return undefined;
  }
  return [...[...chosen].toSorted(), ...named];
}

function inFamily([program = '', ...rest]: string[]): Likeness | undefined {
  const words = [program.replace(PROJECT_PROGRAMS, ''), ...rest];
  for (let length = Math.min(LONGEST_HEAD, words.length); length > 0; length -= 1) {
    const head = words.slice(0, length);
    if (head.some((word) => word.includes(' '))) continue;
    for (const family of FAMILIES.filter((each) => each.head.test(head.join(' ')))) {
      const telling = tellingWords(words.slice(length), family);
      if (telling)
        return {
          words: [program, ...head.slice(1), ...telling],
          reach: family.operands ? 'like' : 'options',
        };
    }
  }
  return undefined;
}

/** Nothing, where the call's effect is not known. */
function likenessOf({ words, hazards }: Run): Likeness | undefined {
  if (words.some((word) => ABOUT_ITSELF.test(word) || ADDRESS.test(word))) return undefined;
  const start = [4, 3, 2, 1].find((length) => LAUNCHER.test(words.slice(0, length).join(' '))) ?? 0;
  const launched = start > 0 ? inFamily(words.slice(start)) : undefined;
  const likeness =
    inFamily(words) ?? (launched && { ...launched, words: [...words.slice(0, start), ...launched.words] });
  return hazards.every((hazard) => likeness?.words.includes(hazard)) ? likeness : undefined;
}

const NEVER_ALWAYS =
  /^(sudo|doas|su|rm|shred|dd|ln|chmod|chown|kill|pkill|killall|env|eval|exec|xargs|watch|ssh|scp|nc|curl|wget|[gm]?awk|nuncio|script|flock|strace|chroot|parallel)$/;
const INTERPRETER =
  /^((ba|da|z|k|fi)?sh|node(js)?|tsx|ts-node|python[\d.]*|ruby|perl|php|lua|pwsh|osascript|npx|bunx|uvx)$/;

type Grant = Required<Pick<Rule, 'pattern' | 'reach' | 'workspace'>>;

/** The words alone must say what it does. `/dev/null` also stands for `<(…)`. */
function isRepeatable({ words, hazards, hasUnseenInput }: Run): boolean {
  const [name, first = '-'] = [basename(words[0] ?? ''), words[1]];
  const runsAnything =
    (INTERPRETER.test(name) || name === 'git') && /^-(?!(m|-version|-help|-test)$)/.test(first);
  const isHidden = hasUnseenInput || words.some((word) => word.includes('/dev/null'));
  return !runsAnything && !isHidden && hazards.length === 0;
}

/** What "always" could grant: calls of the same effect where that is known, else these words in this folder. */
function grantsFor(run: Run, folder: string, place: string): Grant[] {
  if (run.isWrapper || NEVER_ALWAYS.test(basename(run.words[0] ?? ''))) return [];
  const likeness = likenessOf(run);
  const grants: Grant[] = [];
  if (likeness) grants.push({ pattern: join(likeness.words), reach: likeness.reach, workspace: place });
  if (isRepeatable(run)) grants.push({ pattern: join(run.words), reach: 'exact', workspace: folder });
  return grants.filter(({ pattern }) => fitsRule(pattern));
}

function allows(pattern: string[], { words, hazards }: Run): boolean {
  return (
    pattern.every((word, index) => word === words[index]) && hazards.every((word) => pattern.includes(word))
  );
}

function hasOption(option: string, given: string[]): boolean {
  if (option.startsWith('--')) return given.some((word) => word === option || word.startsWith(`${option}=`));
  const letters = given.filter((word) => /^-[^-]/.test(word)).join('');
  return option.split('').every((letter) => letters.includes(letter));
}

/** A refusal holds wherever the program is, and whatever options come between its words. */
function refuses([program = '', ...rest]: string[], { words: [name = '', ...given] }: Run): boolean {
  if (basename(program).toLowerCase() !== basename(name).toLowerCase()) return false;
  const wanted = rest.filter((word) => !word.startsWith('-'));
  for (const [index, word] of given.entries()) {
    if (word === wanted[0]) wanted.shift();
    else if (!/^[-+]/.test(word) && !given[index - 1]?.startsWith('-')) break;
  }
  return wanted.length === 0 && rest.every((word) => !word.startsWith('-') || hasOption(word, given));
}

const wordsOfRule = new WeakMap<Rule, string[]>();

function matches(rule: Rule, run: Run): boolean {
  const pattern = wordsOfRule.get(rule) ?? split(rule.pattern);
  wordsOfRule.set(rule, pattern);
  return rule.effect === 'allow' ? allows(pattern, run) : refuses(pattern, run);
}

export function judgeRun(run: Run, surroundings: Surroundings): Finding | undefined {
  const folder = realPath(run.cwd) ?? run.cwd;
  const place = placeOf(folder, surroundings);
  const grants = grantsFor(run, folder, place);
  const applies = (rule: Rule): boolean => {
    if (rule.kind !== 'command') return false;
    if (!rule.reach) return (rule.workspace ?? place) === place && matches(rule, run);
    return grants.some(
      ({ pattern, reach, workspace }) =>
        pattern === rule.pattern && reach === rule.reach && workspace === (rule.workspace ?? workspace),
    );
  };
  const ruled = weighRules(surroundings.rules.filter(applies));
  if (!ruled && run.isWrapper) return undefined;
  const decision = ruled ?? { verdict: ASK, rules: ['default:command'] };
  const shown = shortened(run.words.join(' ').replaceAll(UNKNOWN, '…').replaceAll(/\s+/g, ' '));
  return {
    ...decision,
    reason: `The command "${shown}" ${decision.verdict === 'deny' ? 'is denied by a rule' : 'needs approval'}.`,
    always: grants[0] && { kind: 'command', ...grants[0] },
  };
}
