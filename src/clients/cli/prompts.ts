import { openSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { ReadStream } from 'node:tty';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { invalidInput } from '../../protocol/errors.ts';

/** A file as the user's editor saved it. `-` is standard input. */
export function readUserFile(path: string, what: string): string {
  try {
    return legacyHookDecode(readFileSync(path === '-' ? 0 : path), 'utf-8');
  } catch (error) {
    throw invalidInput(`Cannot read ${what}, ${path} (${(error as NodeJS.ErrnoException).code}).`);
  }
}

/** The same, where a character that could not be decoded would change the meaning. */
export function readUserText(path: string, what: string): string {
  const text = readUserFile(path, what);
  if (/[\0\uFFFD]/.test(text)) throw invalidInput(`${path} is not UTF-8 text.`, 'Save it as UTF-8.');
  return text;
}

const withoutLineEnd = (text: string): string => text.replace(/[\r\n]+$/, '');

function canPrompt(): boolean {
  return process.stdin.isTTY || (process.stderr.isTTY && !process.env['CI']);
}

/** Asks on the terminal even where standard input is a pipe. */
async function promptHidden(message: string): Promise<string> {
  const { default: password } = await import('@inquirer/password');
  const input = process.stdin.isTTY ? process.stdin : new ReadStream(openSync('/dev/tty', 'r'));
  try {
    return await password({ message }, { input, output: process.stderr, clearPromptOnDone: true });
  } catch {
    // Ctrl-C.
    return process.exit(130);
  } finally {
    if (input !== process.stdin) input.destroy();
  }
}

export async function confirm(question: string): Promise<boolean> {
  using lines = createInterface({ input: process.stdin, output: process.stderr });
  return /^y(es)?$/i.test((await lines.question(`${question} [y/N] `)).trim());
}

function passphraseFromFile(): string | undefined {
  const path = process.env['NUNCIO_PASSPHRASE_FILE'];
  if (!path) return undefined;
  const passphrase = readUserText(path, 'the passphrase file').trim();
  // More than a line could never be typed at a prompt.
  if (/^.+$/.test(passphrase)) return passphrase;
  throw invalidInput(
    `The passphrase file, ${path}, ${passphrase ? 'has more than one line' : 'is empty'}.`,
    'It must hold the passphrase and nothing else.',
  );
}

/** Nothing means that the caller is an agent. */
export async function currentPassphrase(): Promise<string | undefined> {
  return (
    passphraseFromFile() ??
    ((canPrompt() && (await promptHidden('Passphrase (none, to act as an agent):'))) || undefined)
  );
}

export async function promptTwice(message: string): Promise<string> {
  const first = await promptHidden(message);
  if (first !== (await promptHidden('Once more:')))
    throw invalidInput('The two differ. Nothing was changed.');
  return first;
}

export async function firstPassphrase(): Promise<string> {
  const passphrase =
    passphraseFromFile() ?? (canPrompt() ? await promptTwice("Choose the owner's passphrase:") : undefined);
  if (passphrase !== undefined) return passphrase;
  throw invalidInput(
    "A node needs its owner's passphrase.",
    'Run this in a terminal, or name a file that holds it in NUNCIO_PASSPHRASE_FILE.',
  );
}

/** From the prompt, or else from standard input: never an argument, which other users could see. */
export async function readSecret(name: string, prompt = promptHidden): Promise<string> {
  return process.stdin.isTTY ? prompt(`The ${name}:`) : withoutLineEnd(readUserFile('-', `the ${name}`));
}
