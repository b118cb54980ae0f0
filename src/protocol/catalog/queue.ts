import * as z from 'zod';
import { method } from './method.ts';

const queueStatus = z.object({
  server: z.string().nullable().describe('Its host and port, if one is chosen.'),
  trouble: z.string().nullable().describe('Why it is not in use at the moment.'),
  workers: z.array(z.object({ id: z.string(), jobs: z.int() })),
  answered: z.int().describe('Calls that workers answered since the node started.'),
  takenBack: z.int().describe("Calls that were meant for them, and that the node's own Brain then took."),
  serverLines: z.array(z.string()).describe("What the server's configuration must hold."),
});

export const QUEUE_METHODS = {
  'queue.status': method({
    description: 'Show the external queue server and its workers, and the lines that such a server needs.',
    agents: 'refused',
    isRead: true,
    worksOffline: true,
    input: {},
    output: queueStatus,
    command: { words: 'queue status', example: 'queue status' },
  }),
  'queue.use': method({
    description:
      "Send the Brain's jobs to workers on other machines, through your Redis or Valkey. They see questions and passages.",
    target: 'queue-server',
    secrets: ['url'],
    unaudited: ['authority'],
    worksOffline: true,
    input: {
      url: z.string().max(2000).describe("The rediss:// URL of the node's user, which is kept as a secret."),
      authority: z.string().max(32_000).optional().describe('The certificate authority to trust, as PEM.'),
    },
    output: queueStatus,
    command: { words: 'queue use', example: 'queue use --ca-file ca.pem' },
  }),
  'queue.off': method({
    description: 'Keep every job on this machine again, and forget the server.',
    target: 'node',
    worksOffline: true,
    input: {},
    output: queueStatus,
    command: { words: 'queue off', example: 'queue off' },
  }),
};
