import { createInterface } from 'node:readline/promises';
import { split } from 'shlex';
import { NuncioError, invalidInput } from '../../../protocol/errors.ts';
import { parseJson } from '../../../protocol/parse.ts';
import { OFFLINE_METHODS } from '../catalog.baked.ts';
import type { Define, Run } from '../define.ts';
import { reportFailure, EXIT, type ExitStatus, loadCore } from '../invocation.ts';
import { readUserFile } from '../prompts.ts';
import { mutter, printJson, sayLines } from '../terminal.ts';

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
    throw invalidInput(
      'A quotation mark is not closed.',
      'Put a question with an apostrophe in "double quotes".',
    );
  }
}

export function addShell(define: Define, run: Run): void {
  const about = {
    words: 'shell',
    description: 'Ask for the passphrase once, then take commands until "exit".',
    example: 'shell',
  };
  define(about, async (invocation) => {
    const { credentials, home, remote, isJson } = invocation;
    const options = [...(remote ? [] : ['--home', home.root]), ...(isJson ? ['--json'] : [])];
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
        status = await run([...options, ...wordsOf(line.trim())], credentials);
      } catch (error) {
        status = reportFailure(error, isJson);
      }
    }
    return status;
  });
}

function print(value: unknown, isJson: boolean): void {
  if (isJson) printJson(value);
  else sayLines(JSON.stringify(value, null, 2));
}

export function addCall(define: Define): void {
  const about = {
    words: 'call',
    description: 'Call any method of the catalog.',
    example: `call label '{"path":"diary","sensitivity":"private"}'`,
  };
  define<{ method: string; input?: string }>(about, async (invocation, { method, input = '{}' }) => {
    const params = parseJson(input === '-' ? readUserFile(input, 'the input') : input, 'invalid-input');
    const client = await invocation.connect({ worksOffline: OFFLINE_METHODS.includes(method) });
    print(await client.call(method, params), invocation.isJson);
  })
    .argument('<method>', '"nuncio schema" lists them.')
    .argument('[input]', 'A JSON object; "-" reads it from standard input, as a secret should be.');

  const schema = {
    words: 'schema',
    description: 'Print the OpenRPC document of the control socket.',
    example: 'schema --json',
  };
  define(schema, async ({ isJson }) => print(await (await loadCore()).openRpcDocument(), isJson));
}

export function addMachines(define: Define): void {
  const about = {
    words: 'machines',
    description: 'Print the state machines as Mermaid. It needs no node.',
    example: 'machines request',
  };
  define<{ name?: string }>(about, async (invocation, { name }) => {
    // Loaded here, so that no other command pays for XState.
    const { graphs } = await import('../../../machines/graphs.ts');
    const { mermaidOf } = await import('../../../machines/mermaid.ts');
    const all = graphs();
    const machines = all
      .filter((graph) => name === undefined || graph.name === name)
      .map((graph) => ({ ...graph, mermaid: mermaidOf(graph) }));
    if (machines.length === 0) {
      const names = all.map((graph) => graph.name).join(', ');
      throw new NuncioError('not-found', `There is no machine "${name}".`, `The machines are ${names}.`);
    }
    const text = machines.map((each) => `%% ${each.name}\n${each.mermaid}`).join('\n\n');
    invocation.report({ machines }, () => sayLines(text));
  }).argument('[name]', 'Only this machine.');
}
