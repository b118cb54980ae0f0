import { findMethod } from '../../../protocol/catalog/catalog.ts';
import { openRpcDocument } from '../../../protocol/catalog/open-rpc.ts';
import { parseJson } from '../../../protocol/parse.ts';
import type { Define } from '../define.ts';
import { EXIT } from '../invocation.ts';
import { readUserFile } from '../prompts.ts';
import { printJson, say } from '../terminal.ts';

function print(value: unknown, isJson: boolean): void {
  if (isJson) printJson(value);
  else for (const line of JSON.stringify(value, null, 2).split('\n')) say(line);
}

export function addCall(define: Define): void {
  const about = {
    words: 'call',
    description: 'Call any method of the catalog.',
    example: `call label '{"path":"diary","sensitivity":"private"}'`,
  };
  define<{ method: string; input?: string }>(about, async (invocation, { method, input = '{}' }) => {
    const params = parseJson(input === '-' ? readUserFile(input, 'the input') : input, 'invalid-input');
    const client = await invocation.connect({ worksOffline: findMethod(method)?.worksOffline });
    print(await client.call(method, params), invocation.isJson);
    return EXIT.done;
  })
    .argument('<method>', '"nuncio schema" lists them.')
    .argument('[input]', 'A JSON object; "-" reads it from standard input, as a secret should be.');

  define(
    {
      words: 'schema',
      description: 'Print the OpenRPC document of the control socket.',
      example: 'schema --json',
    },
    async ({ isJson }) => {
      print(openRpcDocument(), isJson);
      return EXIT.done;
    },
  );
}
