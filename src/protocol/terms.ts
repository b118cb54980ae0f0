// The console imports this file. Schemas are marked pure, so that zod stays out of its bundle.
import * as z from 'zod';

/** From loosest to strictest. */
export const SENSITIVITIES = ['public', 'friends', 'trusted', 'private'] as const;
export const sensitivity = /* @__PURE__ */ z.enum(SENSITIVITIES);
export type Sensitivity = z.infer<typeof sensitivity>;

/** From least to most trusted. */
export const LEVELS = ['blocked', 'stranger', 'friend', 'trusted', 'device'] as const;
export const level = /* @__PURE__ */ z.enum(LEVELS);
export type Level = z.infer<typeof level>;

export const OPERATIONS = [
  'bond.request',
  'metadata.read',
  'summary.read',
  'snippet.read',
  'file.read',
  'owner.ask',
  'task.submit',
  'state.sync',
] as const;
export const operation = /* @__PURE__ */ z.enum(OPERATIONS);
export type Operation = z.infer<typeof operation>;

export const READS = ['metadata.read', 'summary.read', 'snippet.read', 'file.read'] as const;

export const verdict = /* @__PURE__ */ z.enum(['allow', 'deny', 'challenge', 'approval-required']);
export type Verdict = z.infer<typeof verdict>;

/**
 * How much of a document's text a reader gets. `redacted` lacks secrets, contact details and hidden
 * comments; `contacts` keeps e-mail addresses and phone numbers; `open` keeps door and wifi codes too;
 * `owner` is the text as written.
 */
export const textView = /* @__PURE__ */ z.enum(['redacted', 'contacts', 'open', 'owner']);
export type TextView = z.infer<typeof textView>;

/** Before a trigger's name, as the subject of a rule for the runs that it starts. */
export const TRIGGER_SUBJECT = 'trigger:';
