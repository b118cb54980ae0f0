import * as z from 'zod';
import { method, command, ownersRead } from './method.ts';

const id = z.string().min(1).max(40);
const passkey = z.object({ id: z.string(), name: z.string(), host: z.string(), created: z.int() });
const enrolment = {
  name: z.string().trim().min(1).max(60),
  registration: z.record(z.string(), z.unknown()).describe("The browser's WebAuthn response."),
};
const notifying = z.object({ isOn: z.boolean() });

export const CONSOLE_METHODS = {
  pair: method({
    description: 'Show a QR code that signs one phone in to the console. It works once, for five minutes.',
    target: 'pairing',
    output: z.object({ url: z.string(), expires: z.int() }),
    command: command('pair'),
  }),
  'devices.list': ownersRead({
    description: 'List the browsers and phones that are signed in to the console.',
    worksOffline: true,
    output: z.object({
      devices: z.array(
        z.object({
          id: z.string(),
          name: z.string(),
          origin: z.string(),
          openedWith: z.enum(['passphrase', 'pairing']),
          created: z.int(),
          expires: z.int(),
          isCurrent: z.boolean().describe('This call came from it.'),
        }),
      ),
    }),
    command: command('devices'),
  }),
  'devices.revoke': method({
    description: 'Sign a browser or phone out, at once.',
    target: 'browser',
    worksOffline: true,
    input: { id: id.describe("The device's id.") },
    command: command('devices revoke <id>', '3fa85f64'),
  }),
  'passkeys.list': ownersRead({
    description: 'List the passkeys. While there is one, approving in a browser needs a touch.',
    worksOffline: true,
    output: z.object({ passkeys: z.array(passkey) }),
    command: command('passkeys'),
  }),
  'passkeys.add': method({
    description: "Enrol a passkey for the console's host name. It works only from the console.",
    agents: 'refused',
    secrets: ['registration'],
    input: enrolment,
    output: z.object({ passkey }),
  }),
  'passkeys.request': method({
    description: 'Raise a card that enrols a passkey, from a browser that has none to touch.',
    agents: 'refused',
    secrets: ['registration'],
    input: enrolment,
    output: z.object({ card: z.string(), checkCode: z.string().describe('The card shows it too.') }),
  }),
  'passkeys.remove': method({
    description: 'Remove a passkey, such as a lost one.',
    target: 'passkey',
    worksOffline: true,
    input: { id: id.describe("The passkey's id.") },
    output: z.object({ remaining: z.int() }),
    command: command('passkeys remove <id>', '3fa85f64'),
  }),
  'ntfy.status': ownersRead({
    description: 'Say whether a waiting card is announced through ntfy.',
    worksOffline: true,
    output: notifying,
    command: command('ntfy'),
  }),
  'ntfy.on': method({
    description:
      'Tell an ntfy topic whenever something waits, a run ends or the node has a fault, and nothing more. It sends a test first.',
    target: 'node',
    secrets: ['topicUrl'],
    worksOffline: true,
    input: { topicUrl: z.string().trim().max(2000).describe("The topic's URL, which is kept as a secret.") },
    output: notifying,
    command: command('ntfy on'),
  }),
  'ntfy.off': method({
    description: 'Stop ntfy notifications, and forget the topic.',
    target: 'node',
    worksOffline: true,
    output: notifying,
    command: command('ntfy off'),
  }),
};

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
    command: command('tokens add <name>', 'laptop --scope agent'),
  }),
  'tokens.list': ownersRead({
    description: 'List the tokens.',
    worksOffline: true,
    output: z.object({ tokens: z.array(token) }),
    command: command('tokens list'),
  }),
  'tokens.revoke': method({
    description: 'End a token, and the connections that it opened.',
    target: 'token',
    worksOffline: true,
    input: { name },
    command: command('tokens revoke <name>', 'laptop'),
  }),
};
