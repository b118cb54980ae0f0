import type { Rule } from './rules.ts';

const PROGRAMS =
  `cd pwd ls tree cat head tail wc nl grep rg find sed awk sort uniq cut tr diff cmp comm column paste tac od stat
  file du jq sha256sum shasum echo printf true false test [ which uname whoami basename dirname realpath readlink
  date seq sleep`.split(/\s+/);

const GIT = `status diff log show blame grep ls-files ls-tree rev-parse rev-list shortlog describe merge-base
  check-ignore branch`.split(/\s+/);

/** Commands that only read. Their options that write or run something still ask. */
export const READING_COMMANDS = [
  ...PROGRAMS.map((name) => (name === '[' ? "'['" : name)),
  ...GIT.map((name) => `git ${name}`),
  'git stash list',
  'git worktree list',
];

/** What a rule of the kind `group` can name. */
export const GROUPS = {
  checks:
    "the workspace's tests, linters, formatters, builds and installs of what it declares, which all run code that the agent can edit",
  commits: 'git add, commit, merge, fetch and new branches, in the workspace',
  lookups: "well-known tools' versions and help, and viewing the repository's issues and pull requests",
  'own-files':
    "the agent's plans, notes and scratch files; mkdir, touch and tee; removing a file that it made",
} as const;
export type Group = keyof typeof GROUPS;

/** None of these lets a stranger run a server, and so read what an address carries. */
const REFERENCE_HOSTS =
  `github.com raw.githubusercontent.com docs.github.com stackoverflow.com developer.mozilla.org nodejs.org
  www.typescriptlang.org docs.python.org go.dev doc.rust-lang.org docs.rs docs.oracle.com kotlinlang.org
  learn.microsoft.com developer.apple.com developer.android.com en.cppreference.com docs.ruby-lang.org www.php.net
  code.claude.com developers.openai.com geminicli.com`.split(/\s+/);

/** Dependencies' sources, where a toolchain keeps them outside the project. */
const DEPENDENCIES =
  '~/.cargo/registry/src ~/.rustup/toolchains ~/go/pkg/mod ~/.m2/repository ~/.nuget/packages ~/.pub-cache/hosted /usr/include'.split(
    ' ',
  );

const PATTERNS = {
  command: READING_COMMANDS,
  group: Object.keys(GROUPS),
  'read-path': DEPENDENCIES,
  tool: ['WebSearch', 'google_web_search', 'Skill', 'SendMessage'],
  fetch: REFERENCE_HOSTS,
};

export const STARTER_RULES = Object.entries(PATTERNS).flatMap(([kind, patterns]) =>
  patterns.map((pattern) => ({ kind: kind as Rule['kind'], pattern })),
);

/** All that the owner agrees to. */
export const STARTER_RULES_IN_WORDS = [
  'The starter rules allow:',
  ...Object.values(GROUPS),
  `commands that only read: ${PATTERNS.command.join(', ')}`,
  `reading dependencies in ${DEPENDENCIES.join(', ')}`,
  `the tools ${PATTERNS.tool.join(', ')}`,
  `fetching pages from ${PATTERNS.fetch.join(', ')}`,
].join('\n- ');
