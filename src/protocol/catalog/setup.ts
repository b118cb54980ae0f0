import * as z from 'zod';
import { method } from './method.ts';

export const SETUP_METHODS = {
  'setup.undo': method({
    description: "Take Nuncio's hook out of an agent's settings. On the command line: setup AGENT --undo.",
    target: 'hook',
    worksOffline: true,
    input: {
      agent: z.enum(['claude', 'codex', 'gemini']),
      file: z.string().startsWith('/').max(4096).describe('The settings file.'),
    },
    output: z.object({ removed: z.boolean() }),
  }),
  'setup.rules': method({
    description: 'Add the starter rules, which allow read-only commands.',
    target: 'starter-rules',
    worksOffline: true,
    input: {},
    output: z.object({ added: z.int() }),
  }),
};
