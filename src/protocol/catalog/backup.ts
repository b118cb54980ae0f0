import * as z from 'zod';
import { method } from './method.ts';

export const BACKUP_METHODS = {
  backup: method({
    description: "Write the node's key, store and secrets to one file, encrypted under the passphrase.",
    target: 'output-file',
    needsPassphrase: true,
    worksOffline: true,
    input: {
      out: z.string().startsWith('/').max(4096).describe("The file, on the node's machine."),
      force: z.boolean().optional().describe('Replace it if it exists.'),
    },
    output: z.object({ file: z.string(), created: z.int(), bytes: z.int() }),
    command: { words: 'backup', arguments: ['out'], example: 'backup /mnt/usb/alice.nuncio' },
  }),
  'audit.archive': method({
    description: 'Move old audit records into files, which "audit verify" still checks.',
    target: 'node',
    worksOffline: true,
    input: {
      keep: z.int().min(1).default(10_000).describe('How many of the newest records stay in the store.'),
    },
    output: z.object({ files: z.array(z.string()) }),
    command: { words: 'audit archive', example: 'audit archive --keep 1000' },
  }),
};
