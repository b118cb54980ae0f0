import { Command, CommanderError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { invalidInput } from '../../protocol/errors.ts';
import { addCatalogCommands } from './catalog-commands.ts';
import { addCompletion } from './commands/completion.ts';
import { addDemo } from './commands/demo.ts';
import { addDoctor, addInit, addRestore } from './commands/init.ts';
import { addCall, addMachines, addShell } from './commands/scripting.ts';
import { addHook, addMcp, addSetup } from './commands/setup.ts';
import { addUp, addWorker } from './commands/up.ts';
import type { Define, Run } from './define.ts';
import { addGroups } from './help.ts';
import { reportFailure, EXIT, Invocation, type Credentials, type ExitStatus } from './invocation.ts';

const commandAt = (program: Command, words: string): Command =>
  words
    .split(' ')
    .reduce(
      (parent, word) => parent.commands.find((each) => each.name() === word) ?? parent.command(word),
      program,
    );

/** Given what was `typed`, it leaves out the catalog's commands that those words cannot lead to. */
export function buildProgram(
  credentials: Credentials,
  finish: (status: ExitStatus) => void,
  typed?: string[],
): Command {
  const program = new Command('nuncio')
    .description(manifest.description)
    .version(manifest.version)
    .option('--home <dir>', "The node's data folder. Default: $NUNCIO_HOME, or ~/.nuncio.")
    .option('--json', 'Print JSON.')
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  addGroups(program);

  const define: Define = ({ words, description, example }, action) => {
    const command = commandAt(program, words);
    const perform = async (): Promise<void> => {
      const named = command.registeredArguments.map((argument, index) => [
        argument.name(),
        command.processedArgs[index],
      ]);
      // A word that is both a command and a group, such as "audit", takes the options that its children share with it.
      const inherited = command.options.map((option) => [
        option.attributeName(),
        command.optsWithGlobals()[option.attributeName()],
      ]);
      const invocation = new Invocation(program.opts(), credentials);
      const given = Object.fromEntries([...inherited, ...named].filter(([, value]) => value !== undefined));
      try {
        finish((await action(invocation, given)) ?? EXIT.done);
      } finally {
        invocation.disconnect();
      }
    };
    return command
      .description(description)
      .addHelpText('after', `\nExample:\n  nuncio ${example}`)
      .action(perform);
  };

  addDemo(define);
  addInit(define);
  addRestore(define);
  addUp(define);
  addDoctor(define);
  addCatalogCommands(define, (word) => !typed || typed.includes(word) || typed.includes('completion'));
  addSetup(define);
  addHook(define);
  addMcp(define);
  addWorker(define);
  addMachines(define);
  addShell(define, run);
  addCall(define);
  addCompletion(define, program);
  return program;
}

export const run: Run = async (words, credentials) => {
  let status: ExitStatus = EXIT.done;
  try {
    await buildProgram(credentials, (finished) => (status = finished), words).parseAsync(words, {
      from: 'user',
    });
    return status;
  } catch (error) {
    const isJson = words.includes('--json');
    if (!(error instanceof CommanderError)) return reportFailure(error, isJson);
    if (error.exitCode === 0) return EXIT.done;
    const message =
      error.code === 'commander.help'
        ? 'Name a command.'
        : error.message.replace(/^error: /, '').replaceAll('\n', ' ');
    return reportFailure(invalidInput(message, 'Add --help to see what a command takes.'), isJson);
  }
};
