import type { Command } from 'commander';
import type { Arguments, MethodName, Output } from '../../protocol/catalog/catalog.ts';
import type { Client } from '../../system/control-client.ts';
import type { ExitStatus, Invocation } from './invocation.ts';

/** Adds a command. `given` holds its arguments and options by name. An action that gives no status is done. */
export type Define = <Given = Record<string, unknown>>(
  about: { words: string; description: string; example: string },
  action: (invocation: Invocation, given: Given) => Promise<ExitStatus | void>,
) => Command;

/** Runs one command line, as `shell` and `demo` do many times over. */
export type Run = (words: string[], credentials: Invocation['credentials']) => Promise<ExitStatus>;

/** For an option that may be repeated. */
export const collect = (value: string, earlier: string[] | undefined): string[] => [
  ...(earlier ?? []),
  value,
];

/** It also holds the command's own options. */
type Typed<Name extends MethodName> = Arguments<Name> & Record<string, unknown>;

/** How a method's command looks and behaves, beyond what the catalog says. */
export interface View<Name extends MethodName> {
  show(output: Output<Name>): void;
  exit?(output: Output<Name>): ExitStatus;
  /** It gives an agent what it gives the owner, so no passphrase is asked for. */
  isAnonymous?: true;
  /** Arguments that the command may go without, since `input` or `run` finds them elsewhere. */
  optional?: string[];
  /** Inputs that are no option, since `input` or `run` fills them in. */
  hidden?: string[];
  /** Adds options of the command's own. */
  extend?(command: Command): void;
  /** Makes the method's input from what was typed. */
  input?(given: Typed<Name>, invocation: Invocation): Arguments<Name> | Promise<Arguments<Name>>;
  /** Gets the output in place of the plain call. */
  call?(client: Client, given: Typed<Name>, invocation: Invocation): Promise<Output<Name>>;
  /** Runs in place of the call and of `show`. */
  run?(client: Client, given: Typed<Name>, invocation: Invocation): Promise<ExitStatus | void>;
}

/** A method without a view prints JSON. */
export type Views = { [Name in MethodName]?: View<Name> };
