import { STARTER_RULES } from '../../../protocol/starter-rules.ts';

/** Commands whose effect is known well enough to say which of their calls are alike. */
export interface Family {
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
export const LAUNCHER =
  /^(npx|bunx|uvx|pnpm|yarn|(uv|poetry|pipenv|pdm) run|(npm|pnpm|yarn|bundle) exec|(uv run )?python[\d.]* -m)$/;
export const PROJECT_PROGRAMS = /^(\.\/)?(node_modules\/\.bin|\.?venv\/bin|vendor\/bin)\//;

export const FAMILIES: Family[] = [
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
