import type { Rule } from './rules.ts';

const PROGRAMS =
  `cd pwd ls tree cat head tail wc nl grep rg find sed sort uniq cut tr diff cmp stat file du jq
  echo printf true false test [ which basename dirname realpath date sleep`.split(/\s+/);

const GIT = 'status diff log show blame grep ls-files rev-parse shortlog describe merge-base branch'.split(
  ' ',
);

/** Commands that only read. Their options that write or run something still ask. */
export const STARTER_RULES: Pick<Rule, 'kind' | 'pattern'>[] = [
  ...PROGRAMS.map((name) => (name === '[' ? "'['" : name)),
  ...GIT.map((name) => `git ${name}`),
  'git stash list',
].map((pattern) => ({ kind: 'command', pattern }));
