import type { Tool } from '@modelcontextprotocol/server';
import { METHODS } from '../../protocol/catalog/catalog.ts';
import type { Method } from '../../protocol/catalog/method.ts';
import { jsonSchemaOf } from '../../protocol/catalog/open-rpc.ts';

/** Methods that serve the command line and the hook. A file that `get` asks for is written by the command line. */
const PLUMBING = /^(rpc\.|file\.|toolcall\.|setup\.|get$)/;

const NOTES: Partial<Record<Method['agents'], string>> = {
  card: 'It needs the owner: calling it only raises a card.',
  conditional: 'It may need the owner, and then raises a card.',
};

function toolFor(name: string, { description, input, agents, secrets = [], isRead }: Method): Tool {
  const { properties = {}, required = [], ...schema } = jsonSchemaOf(input, 'input');
  return {
    // Some models' interfaces take no dot in a name.
    name: name.replaceAll('.', '_'),
    description: [description, NOTES[agents]].filter(Boolean).join(' '),
    inputSchema: {
      ...schema,
      properties: Object.fromEntries(Object.entries(properties).filter(([key]) => !secrets.includes(key))),
      required: required.filter((key) => !secrets.includes(key)),
    } as Tool['inputSchema'],
    annotations: { readOnlyHint: agents === 'allowed' && isRead === true },
  };
}

const needsSecret = ({ input, secrets = [] }: Method): boolean =>
  secrets.some((key) => !input.shape[key].safeParse(undefined).success);

export const TOOLS = METHODS.filter(
  ([name, method]) => method.agents !== 'refused' && !PLUMBING.test(name) && !needsSecret(method),
).map(([name, method]) => ({ method: name, tool: toolFor(name, method) }));
