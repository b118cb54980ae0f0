import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Credentials } from '../../../src/clients/cli/invocation.ts';
import { buildProgram } from '../../../src/clients/cli/program.ts';

const program = buildProgram(new Credentials(), () => {});
const under = (parent) => parent.commands.flatMap((command) => [command, ...under(command)]);
const namesOf = (commands) => commands.map((command) => command.name());

test('every command is in a group of help.ts, with a summary on one line of 80 columns', () => {
  const lines = program.helpInformation().split('\n');
  const isListed = (command) =>
    command.summary() &&
    command.helpGroup() &&
    lines.some((line) => line.startsWith(`  ${command.name()} `) && line.endsWith(command.summary()));
  expect(namesOf(program.commands.filter((command) => !isListed(command)))).toEqual([]);
  expect(lines.filter((line) => /^\S.*:$/.test(line)).slice(0, 2)).toEqual(['Options:', 'Every day:']);
});

test('every help page wraps at 80 columns', () => {
  const lines = [program, ...under(program)].flatMap((command) => command.helpInformation().split('\n'));
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
});

test('every command has a description of its own, parents included', () => {
  const descriptions = under(program).map((command) => command.description());
  expect(descriptions.filter((text) => !/^[A-Z].+\.$/.test(text) || text.includes('--help'))).toEqual([]);
  expect(descriptions.filter((text, index) => descriptions.indexOf(text) !== index)).toEqual([]);
});

test('every word in a group is a command with an example, or leads to some', () => {
  function hasExample(command) {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    return help.includes('Example:');
  }
  expect(namesOf(under(program).filter((each) => each.commands.length === 0 && !hasExample(each)))).toEqual(
    [],
  );
});

test("the command line's bundle has no schemas to make, though the Core's has", () => {
  const hasZod = (name) =>
    readFileSync(new URL(`../../../dist/${name}.js`, import.meta.url)).includes('ZodString');
  expect([hasZod('cli'), hasZod('core')]).toEqual([false, true]);
});
