import * as z from 'zod';
import { rule } from './rules.ts';

const peer = z.string().regex(/^[a-z2-7]{32}$/);
const sharedRule = rule.omit({ id: true, overrides: true, workspace: true, reach: true }).extend({
  pattern: z.string().min(1).max(1024),
  subject: z.union([peer, z.literal('agent')]).nullable(),
});

/** What one of the owner's devices tells another. The receiver decides whether a change tightens or loosens. */
const change = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('revoke'), peer }),
  z.strictObject({ type: z.literal('level'), peer, level: z.enum(['blocked', 'friend', 'trusted']) }),
  z.strictObject({ type: z.literal('add-rule'), rule: sharedRule }),
  z.strictObject({ type: z.literal('remove-rule'), rule: sharedRule }),
]);
export type Change = z.infer<typeof change>;
export type SharedRule = z.infer<typeof sharedRule>;

export const CHANGES_PER_MESSAGE = 10;

/** Numbers only rise, so a message that is sent twice is applied once. */
export const syncBody = z.strictObject({
  changes: z.array(z.strictObject({ number: z.int().positive(), change })).max(CHANGES_PER_MESSAGE),
});
