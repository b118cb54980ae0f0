import { type Group, READING_COMMANDS } from '../../../protocol/starter-rules.ts';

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
  /** Its calls are in this group, unless they have an operand that a grant would name. */
  group?: Group;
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
const SCRIPT = String.raw`((npm|pnpm|yarn|bun)( -r| (--filter|-F|-w|workspace) [@\w][\w/-]*)?( run| run-script)?|composer|deno task)`;
const CHECK = '(lint|check|typecheck|type-check|format|fmt|build)';
const VARIANT = String.raw`([:-](?!.*(deploy|publish|release|prod|push))[\w:-]+)?`;
const TARGET = `(all|tests?|vet|${CHECK})${VARIANT}`;

const family = (head: string, rest: Omit<Family, 'head'>): Family => ({
  head: new RegExp(`^(${head})$`),
  ...rest,
});
const check = (head: string, options: string, operands?: RegExp, modes = ''): Family =>
  family(head, { options, modes, group: 'checks', ...(operands && { operands }) });
const oneOf = (words: string): RegExp => new RegExp(`^(${words})$`);

export const FAMILIES: Family[] = [
  check(
    `${SCRIPT} test${VARIANT}|npm t|vitest( run)?|jest|mocha|playwright test|node --test|deno test`,
    `${TESTING} --workspace=`,
    NAME,
  ),
  check('pytest|unittest|rspec|phpunit|pest|(rails|mix|dart|flutter|swift|(php artisan)) test', PYTEST, NAME),
  check(`${SCRIPT} ${CHECK}${VARIANT}`, `${REPORTING} --fix --workspace=`, FILE),
  check(`(make|just|rake|ninja) ${TARGET}|make|ninja`, '-s -k -j -C=', oneOf(TARGET)),
  check(
    'tsc|eslint|oxlint|prettier|biome (check|lint|format)|ruff (check|format)|black|isort',
    `${REPORTING} -p= --project= --ext= --select= --statistics --skipLibCheck`,
    NAME,
    '--noEmit --fix --write --check --diff',
  ),
  check('mypy|pyright|ty check|flake8|pylint|shellcheck|phpstan analy[sz]e|staticcheck', REPORTING, NAME),
  check(
    'rubocop|gofmt|goimports|golangci-lint run|rustfmt|clang-format|(dart|flutter) (analyze|format)|mix (format|compile)',
    `${REPORTING} -l -d --dry-run`,
    NAME,
    '-a -A -w -i --fix --check --check-formatted',
  ),
  check(
    'cargo (test|build|check|clippy|fmt|doc|tree|metadata|nextest run)',
    `${REPORTING} -v -p= --package= --workspace --all --lib --tests --test= --bin= --release --features= --all-features
      --all-targets --locked --offline --no-deps --no-run --no-fail-fast --message-format= --format-version= --depth= -i= --test-threads= --ignored
      --nocapture --exact -D= -W=`,
    NAME,
    '--check',
  ),
  check(
    'go (test|build|vet|fmt|list|doc)',
    '-v -race -short -cover -coverprofile= -failfast -json -run= -count= -timeout= -bench= -benchmem -tags=',
    NAME,
  ),
  check(
    String.raw`mvn|\./mvnw`,
    '-q -B -o -e -am -pl= -Dtest= -DskipTests --quiet --batch-mode',
    oneOf(
      'clean|compile|test-compile|test|package|verify|dependency:(tree|list)|(spotless|checkstyle):(check|apply)',
    ),
  ),
  check(
    String.raw`gradle|\./gradlew`,
    '-q -i --quiet --info --stacktrace --offline --no-daemon --continue --console= --tests=',
    oneOf(
      String.raw`(:?[\w-]+:)*(clean|build|check|tasks|dependencies|spotless(Check|Apply)|(test|assemble|compile|lint)([A-Z]\w*)?)`,
    ),
  ),
  check(
    'dotnet (build|test|format)|swift build|zig build( test)?',
    '-c= -v= --configuration= --verbosity= --filter= --no-build --no-restore --nologo --verify-no-changes',
    FILE,
  ),
  check('cmake --build|ctest', '-j -V -R= --parallel --config= --test-dir= --output-on-failure', NAME),
  check(String.raw`(source|\.) [\w./-]+/bin/activate`, ''),
  // Only what the project declares, as `cargo test` or `uv run` would fetch it. A named package is in no group.
  check(
    '(npm|pnpm|yarn|bun) (install|i|ci)|uv sync|go mod (download|tidy)|dotnet restore|(bundle|composer|poetry) install',
    '--silent --frozen-lockfile --no-audit',
  ),
  family('git add', { options: '-- -A -u -v -N --all --update', operands: ANY, group: 'commits' }),
  family('git commit', {
    options: '-- -m= --message= -F= --file= -a --all -q --quiet -s --signoff --allow-empty --no-edit',
    modes: '--amend',
    operands: ANY,
    group: 'commits',
  }),
  family('git merge', { options: '-m= -q --no-ff --ff-only --no-edit', operands: NAME, group: 'commits' }),
  family('git fetch( origin| upstream)?', { options: '-q --quiet -v --all', group: 'commits' }),
  family('git (checkout -b|switch -c)', { options: '-q --quiet', operands: NAME, group: 'commits' }),
  family('git (switch|restore --staged|mv)', { options: '-- -q --quiet', operands: NAME }),
  family('git stash (push|pop|apply)', {
    options: '-- -q --quiet -m= --message=',
    modes: '-u --include-untracked',
    operands: NAME,
  }),
  family('git stash', { options: '-q --quiet -m= --message=', modes: '-u --include-untracked' }),
  family('git (push|pull)', { options: '-u --set-upstream -q --quiet -v --verbose --ff-only' }),
  family('gh (pr|issue|run) (view|list|diff|checks|status)', {
    options: '--json= --limit= -L= --state= --comments --log --log-failed',
    operands: /^#?[\w-]+$/,
    group: 'lookups',
  }),
  family('mkdir|touch', { options: '-- -p -v', operands: ANY, group: 'own-files' }),
  family('tee', { options: '-- -a', operands: ANY, group: 'own-files' }),
  family('cp|mv', { options: '-- -p -v', modes: '-r -R', operands: ANY }),
  family(READING_COMMANDS.map((words) => words.replace("'['", String.raw`\[`)).join('|'), { operands: ANY }),
];

/** These only find a program and start it. */
export const LAUNCHER =
  /^(npx|bunx|uvx|pnpm|yarn|(uv|poetry|pipenv|pdm) run|(npm|pnpm|yarn|bundle) exec|(uv run |\.?venv\/bin\/)?python[\d.]* -m)$/;
export const PROJECT_PROGRAMS = /^(\.\/)?(node_modules\/\.bin|\.?venv\/bin|(vendor\/)?bin)\//;

/** These launchers download what is missing, and in their registry any other name may be a stranger's. */
export const FETCHES_STRANGER =
  /^((npx|bunx|npm exec) (?!(vitest|jest|mocha|playwright|tsc|eslint|oxlint|prettier)( |$))|uvx (?!(ruff|black|isort|mypy|pyright|ty|pytest)( |$)))/;

const WITH_SUBCOMMANDS = 'git|npm|uv|pip3?|poetry|cargo|go|dotnet|docker|kubectl';
const TOOLS = `${WITH_SUBCOMMANDS}|gh|node|pnpm|yarn|bun|deno|tsc|python[\\d.]*|pytest|ruff|rustc|javac?|mvn|gradle|ruby|bundle|php|composer|swift|gcc|clang|c?make|claude|codex|gemini`;

/** Any other program may ignore its arguments, and just do its work. */
export const ABOUT_KNOWN_TOOL = oneOf(
  `(${TOOLS}) --(version|help)|(node|npm|ruby|php|mvn|gradle|\\./(mvnw|gradlew)) -v|go version|java -version|(${WITH_SUBCOMMANDS}) [a-z]+ --help|gh (api|pr|issue|run|repo|release)( [a-z]+)? --help`,
);
