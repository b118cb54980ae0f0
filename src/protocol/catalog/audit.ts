import * as z from 'zod';
import { auditRecord, checkpoint, told } from '../audit.ts';
import { vaultPath } from '../paths.ts';
import { duration, peerName, anyonesRead, command, ownersRead } from './method.ts';

const moment = z.union([duration, z.iso.date(), z.iso.datetime({ offset: true, local: true })], {
  error: 'must be an age such as 2h, a date such as 2026-03-01, or an ISO time',
});

export const AUDIT_METHODS = {
  'audit.list': anyonesRead({
    description:
      'Show what came in, what was decided and exactly what left. An agent sees only its own records.',
    worksOffline: true,
    input: {
      peer: peerName.optional(),
      document: vaultPath.optional().describe('A document, or a folder of them.'),
      since: moment.optional().describe('An age such as 2h, a date, or an ISO time.'),
      until: moment.optional().describe('Likewise. A date includes all of that day.'),
      last: z.int().min(1).max(10_000).optional().describe('Only so many of the newest records.'),
      after: z.int().nonnegative().optional().describe('Only records after this sequence number.'),
      before: z
        .int()
        .positive()
        .optional()
        .describe('Only records before this one. With "last", it pages back.'),
    },
    output: z.object({
      records: z
        .array(auditRecord)
        .describe('Up to 1,000, or fewer large ones; ask again with "after" until none come.'),
      names: z.record(z.string(), z.string()).describe("The peers' names, by id."),
      told: z.record(z.string(), told).describe('Each record in words, by its sequence number.'),
    }),
    command: command('audit', '--peer bob --since 7d'),
  }),
  unanswered: ownersRead({
    description: "List peers' latest questions that found nothing, the most often asked first.",
    worksOffline: true,
    output: z.object({
      questions: z.array(
        z.object({
          question: z.string(),
          askers: z.array(z.object({ id: z.string(), name: z.string() })),
          times: z.int(),
          time: z.string().describe('When it was last asked.'),
        }),
      ),
    }),
    command: command('unanswered'),
  }),
  'audit.verify': ownersRead({
    description: 'Check that no record was edited, removed or reordered.',
    worksOffline: true,
    input: {
      checkpoint: checkpoint.optional().describe('A file from "audit checkpoint", to find a cut tail too.'),
    },
    output: z.object({
      ok: z.literal(true),
      records: z.int(),
      signedThrough: z.int(),
      absentArchives: z.array(z.string()).describe('Moved away, and so not checked.'),
    }),
    command: command('audit verify', '--checkpoint kept.json'),
  }),
  'audit.checkpoint': ownersRead({
    description: 'Sign the newest record. Keep the result on another machine.',
    worksOffline: true,
    output: checkpoint,
    command: command('audit checkpoint', '> kept.json'),
  }),
};
