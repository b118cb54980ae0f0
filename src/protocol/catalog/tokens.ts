import * as z from 'zod';
import { method, nothing } from './method.ts';

const name = z.string().regex(/^[\w.-]{1,40}$/, 'must be up to 40 letters, digits, dots or dashes');
const scope = z.enum(['agent', 'metrics']);
const token = z.object({ name: z.string(), scope, created: z.int() });
export type Token = z.infer<typeof token>;

export const TOKEN_METHODS = {
  'tokens.add': method({
    description: "Make a token for the console's port. It is shown once.",
    target: 'token',
    worksOffline: true,
    input: { name, scope: scope.default('agent').describe("The agent's role, or only reading metrics.") },
    output: token.extend({ token: z.string() }),
    command: { words: 'tokens add', arguments: ['name'], example: 'tokens add laptop --scope agent' },
  }),
  'tokens.list': method({
    description: 'List the tokens.',
    agents: 'refused',
    isRead: true,
    worksOffline: true,
    input: {},
    output: z.object({ tokens: z.array(token) }),
    command: { words: 'tokens list', example: 'tokens list' },
  }),
  'tokens.revoke': method({
    description: 'End a token, and the connections that it opened.',
    target: 'token',
    worksOffline: true,
    input: { name },
    output: nothing,
    command: { words: 'tokens revoke', arguments: ['name'], example: 'tokens revoke laptop' },
  }),
};
