import type { Command } from 'commander';
import type { Arguments, MethodName, Output } from '../../../protocol/catalog/catalog.ts';
import type { Client } from '../../../system/control-client.ts';
import type { ExitStatus, Invocation } from '../invocation.ts';

/** How a method's command looks and behaves, beyond what the catalog says. */
export interface View<Name extends MethodName> {
  show(output: Output<Name>): void;
  exit?(output: Output<Name>): ExitStatus;
  /** It gives an agent what it gives the owner, so no passphrase is asked for. */
  isAnonymous?: true;
  /** Arguments that the command may go without, since `run` finds them elsewhere. */
  optional?: string[];
  /** Inputs that are no option, since `run` fills them in. */
  hidden?: string[];
  /** Adds options of the command's own. */
  extend?(command: Command): void;
  /** Runs in place of the plain call. `given` also holds the command's own options. */
  run?(
    client: Client,
    given: Arguments<Name> & Record<string, unknown>,
    invocation: Invocation,
  ): Promise<ExitStatus>;
}

/** A method without a view prints JSON. */
export type Views<Group> = { [Name in keyof Group & MethodName]?: View<Name> };
