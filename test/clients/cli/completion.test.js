import { execFileSync } from 'node:child_process';
import { beforeAll, expect, test } from 'vitest';
import { runCli } from '../../support/node.js';

/** Calls the function that the script registered, as bash does on Tab. */
const PRESS_TAB = `
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  [[ $(complete -p nuncio) =~ -F\\ ([^ ]+) ]] && "\${BASH_REMATCH[1]}"
  echo "\${COMPREPLY[*]}"`;
let script;

beforeAll(async () => {
  script = (await runCli(['completion', 'bash'])).stdout;
});

test.each([
  ['nuncio doc', 'doctor'],
  ['nuncio tools en', 'enable'],
  ['nuncio up --de', '--detach'],
  ['nuncio tools add x --js', '--json'],
  ['nuncio completion ', 'bash zsh fish'],
  ['nuncio --home up tools en', 'enable'],
  ['nuncio --home = up tools en', 'enable'],
  ['nuncio --home ', ''],
  ['nuncio tools add ', ''],
])('bash completes %j with %j', (line, offered) => {
  const words = ['-s', '--', ...line.split(' ')];
  expect(execFileSync('bash', words, { input: script + PRESS_TAB, encoding: 'utf8' }).trim()).toBe(offered);
});

test('another shell is refused', async () => {
  expect((await runCli(['completion', 'csh', '--json'])).json.error.code).toBe('invalid-input');
  expect((await runCli(['completion', 'fish', '--json'])).json.script).toContain('complete -c nuncio');
});
