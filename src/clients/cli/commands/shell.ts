import { createInterface } from 'node:readline/promises';
import { split } from 'shlex';
import { NuncioError } from '../../../protocol/errors.ts';
import type { Define, Run } from '../define.ts';
import { reportFailure } from '../failure.ts';
import { EXIT, type ExitStatus } from '../invocation.ts';
import { mutter } from '../terminal.ts';

/** The terminal is let go between lines, so that a command can ask its own questions. */
async function* typedLines(): AsyncGenerator<string> {
  const history: string[] = [];
  for (;;) {
    const lines = createInterface({ input: process.stdin, output: process.stderr, history });
    const line = await lines.question('nuncio> ').catch(() => undefined);
    lines.close();
    if (line === undefined) return;
    yield line;
  }
}

function wordsOf(line: string): string[] {
  try {
    const words = split(line);
    return words[0] === 'nuncio' ? words.slice(1) : words;
  } catch {
    throw new NuncioError(
      'invalid-input',
      'A quotation mark is not closed.',
      'Put a question with an apostrophe in "double quotes".',
    );
  }
}

export function addShell(define: Define, run: Run): void {
  define(
    {
      words: 'shell',
      description: 'Ask for the passphrase once, then take commands until "exit".',
      example: 'shell',
    },
    async (invocation) => {
      const { credentials, home, remote, isJson } = invocation;
      await invocation.connect({ worksOffline: true });
      invocation.disconnect();
      if (process.stdin.isTTY)
        mutter(
          `You are ${(await credentials.isOwner()) ? 'the owner' : 'an agent'}. "help" lists the commands, and "exit" leaves.`,
        );
      let status: ExitStatus = EXIT.done;
      for await (const line of process.stdin.isTTY
        ? typedLines()
        : createInterface({ input: process.stdin, crlfDelay: Infinity })) {
        if (/^\s*(exit|quit)\s*$/.test(line)) break;
        if (/^\s*(#|$)/.test(line)) continue;
        try {
          status = await run(
            [
              ...(remote ? [] : ['--home', home.root]),
              ...(isJson ? ['--json'] : []),
              ...wordsOf(line.trim()),
            ],
            credentials,
          );
        } catch (error) {
          status = reportFailure(error, isJson);
        }
      }
      return status;
    },
  );
}
