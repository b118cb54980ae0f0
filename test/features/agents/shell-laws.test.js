// Commands are only judged here. None is run.
import { rmSync } from 'node:fs';
import * as fc from 'fast-check';
import { quote } from 'shlex';
import { afterAll, expect, test } from 'vitest';
import { judge } from '../../../src/features/agents/judge.ts';
import { checkedPattern } from '../../../src/features/agents/patterns.ts';
import { SEEDED } from '../../policy/arbitraries.js';
import { newFolder } from '../../support/folders.js';

const workspace = newFolder('shell');
afterAll(() => rmSync(workspace, { recursive: true }));

const rule = (effect, words) => ({
  id: words,
  effect,
  kind: 'command',
  pattern: checkedPattern('command', words),
  subject: 'agent',
  expires: null,
  overrides: [],
});
const rules = [
  ...['npm', 'echo', 'true', 'cat'].map((words) => rule('allow', words)),
  rule('deny', 'npm publish'),
];
const verdictOf = (text) =>
  judge([{ type: 'command', text }], { cwd: workspace, workspace, userHome: workspace, forbidden: [], rules })
    .verdict;

/** Each runs the command that stands in place of `@`, or of `#` as one quoted word. */
const NESTS = [
  'true && @',
  '@ || true',
  'true; @',
  'true\n@',
  'echo a | @',
  'true & @',
  '( @ )',
  '{ @; }',
  '! @',
  'echo $( @ )',
  'echo "$( @ )"',
  'echo ${A:-$( @ )}',
  'A=$( @ )',
  'A=$( @ ) true',
  'cat <( @ )',
  'cat <<< "$( @ )"',
  'echo $(( $( @ ) ))',
  '[[ -n $( @ ) ]]',
  'if true; then @; fi',
  'if @; then true; fi',
  'while true; do @; done',
  'for a in b; do @; done',
  'for a in $( @ ); do true; done',
  'case a in a) @;; esac',
  'f() { @; }; f',
  'bash -c #',
  'sh -c #',
  'eval #',
  'env sh -c #',
  'trap # EXIT',
  'echo # | sh',
];
const PREFIXES = [
  '',
  'env ',
  'command ',
  'time ',
  'nohup ',
  'nice -n 5 ',
  'timeout 5 ',
  'xargs ',
  'exec ',
  'A=b ',
];
const SPELLINGS = ['npm @', '"npm" @', "n'p'm '@'", '\\npm \\\n @', '/usr/bin/npm @', "npm $'@'", 'npm {@,}'];

const nest = (inner, outer) => outer.replace(/[@#]/, (mark) => (mark === '@' ? inner : quote(inner)));

test('a denied command is never allowed, however it is spelt and nested', async () => {
  let allowedTwins = 0;
  const property = fc.property(
    fc.constantFrom(...PREFIXES),
    fc.constantFrom(...SPELLINGS),
    fc.array(fc.constantFrom(...NESTS), { maxLength: 4 }),
    (prefix, spelling, nests) => {
      const command = (word) => nests.reduce(nest, prefix + spelling.replace('@', word));
      expect(verdictOf(command('publish')), command('publish')).not.toBe('allow');
      if (verdictOf(command('test')) === 'allow') allowedTwins++;
    },
  );
  await fc.assert(property, { ...SEEDED, numRuns: 1000 });
  // A judge that allowed nothing would pass the property too.
  expect(allowedTwins).toBeGreaterThan(50);
});

test('garbage gets a verdict, and never hides a denied command on the line before it', async () => {
  const token = fc.constantFrom(
    ...'( ) { } $( ${ $(( ` " \' \\ << < > | & ; # * ~ if fi do case echo a'.split(' '),
    ' ',
    '\n',
  );
  const garbage = fc.oneof(
    fc.string({ unit: token, maxLength: 20, size: 'max' }),
    fc.string({ unit: 'binary' }),
  );
  const property = fc.property(garbage, (text) => {
    expect(['allow', 'approval-required', 'deny']).toContain(verdictOf(text));
    expect(verdictOf(`npm publish\n${text}`)).not.toBe('allow');
  });
  await fc.assert(property, { ...SEEDED, numRuns: 1000 });
});
