import * as z from 'zod';
import { errorCode } from './errors.ts';
import { LIMITS } from './limits.ts';
import { fallback } from './model.ts';
import { vaultPath } from './paths.ts';
import { rule } from './rules.ts';
import { toolInput, toolName, toolOutput } from './tools.ts';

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
const syncBody = z.strictObject({
  changes: z.array(z.strictObject({ number: z.int().positive(), change })).max(CHANGES_PER_MESSAGE),
});

export const WIRE_VERSION = 2;

/** Only the canonical spelling passes, so that equal bytes are equal strings: the last character's spare bits are zero. */
const bytes = (length: number): z.ZodString =>
  z
    .string()
    .length(Math.ceil((length * 4) / 3))
    .regex([/^[\w-]*$/, /^[\w-]*[AQgw]$/, /^[\w-]*[AEIMQUYcgkosw048]$/][length % 3]!, 'must be base64url');

const nodeId = z.string().regex(/^[a-z2-7]{32}$/);
export const randomId = z.string().regex(/^[0-9a-f]{16,32}$/);
const sha256 = z.string().regex(/^[0-9a-f]{64}$/);
export const fileSize = z.int().nonnegative().max(LIMITS.fileBytes);
export const chunkIndex = z
  .int()
  .nonnegative()
  .lt(LIMITS.fileBytes / LIMITS.chunkBytes);
const publicKey = bytes(32);
const signature = bytes(64);
const time = z.int().nonnegative().max(8e15);
const name = z.string().min(1).max(LIMITS.nameCharacters);
export const question = z.string().trim().min(1).max(LIMITS.questionCharacters);

/** The first entry gives the node its id. Each later one reveals the key that the one before committed to. */
const keyLog = z
  .array(z.strictObject({ key: publicKey, next: bytes(32), signature: signature.optional() }))
  .min(1)
  .max(LIMITS.keysPerNode);
export type KeyLog = z.infer<typeof keyLog>;

/** Who a node is and where. It travels inside an envelope, whose signature certifies the transport key. */
export const profile = z.strictObject({
  name,
  keys: keyLog,
  transportKey: publicKey,
  /** Where to find the node after a rotation that one has not heard of. */
  nextTransportKey: publicKey.optional(),
  addresses: z.array(z.string().regex(/^\/[\w./:%-]{1,300}$/)).max(LIMITS.addressesPerPeer),
});
export type Profile = z.infer<typeof profile>;

/** The `to` of a first knock, whose sender knows an address but no id yet. */
export const ANYONE = 'a'.repeat(32);

const challenge = bytes(48);
const work = z.strictObject({ challenge, nonce: z.int().nonnegative() });
export type Work = z.infer<typeof work>;

/** Its subject and target are the envelope's `from` and `to`. */
const referral = z.strictObject({ referrer: nodeId, expires: time, signature });
export type Referral = z.infer<typeof referral>;

export const knockNote = z.string().min(1).max(LIMITS.summaryCharacters);

/** Intents that make and keep a bond. Each carries the sender's profile. */
const BOND_INTENTS = {
  'bond.join': z.strictObject({ profile, invite: publicKey, proof: signature }),
  'bond.knock': z.strictObject({
    profile,
    note: knockNote.optional(),
    work: work.optional(),
    referral: referral.optional(),
  }),
  'peer.hello': z.strictObject({ profile }),
} as const;

/** Intents that ask for something. `request` stays the same on every attempt. */
export const REQUEST_INTENTS = {
  'summary.read': z.strictObject({ request: randomId, question }),
  'metadata.read': z.strictObject({ request: randomId, offset: z.int().nonnegative().optional() }),
  'snippet.read': z.strictObject({ request: randomId, path: vaultPath, question }),
  'file.read': z.strictObject({ request: randomId, path: vaultPath }),
  /** For the owner in person, where the notes had no answer. */
  'owner.ask': z.strictObject({ request: randomId, question }),
  'task.submit': z.strictObject({ request: randomId, tool: toolName, input: toolInput }),
} as const;

export const source = z.strictObject({
  path: z.string().max(LIMITS.pathCharacters),
  line: z.int().positive().optional(),
  page: z.int().positive().optional(),
  section: z.string().max(LIMITS.summaryCharacters).optional().describe('The headings above the piece.'),
  date: z.iso.date().optional().describe("The note's or the section's."),
  isScan: z.literal(true).optional().describe('Read from a picture, so letters may be wrong.'),
});
export type Source = z.infer<typeof source>;

export const foundBy = z.enum(['meaning', 'keywords']);
export type FoundBy = z.infer<typeof foundBy>;

const content = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('summary'),
    answer: z.string().max(LIMITS.wholeCharacters),
    sources: z.array(source).max(64),
    foundBy: foundBy.optional(),
    byModel: z.literal(true).optional(),
    fallback: fallback.optional(),
  }),
  z.strictObject({
    type: z.literal('listing'),
    documents: z.array(source.pick({ path: true })).max(LIMITS.documentsPerPage),
    next: z.int().positive().optional(),
  }),
  z.strictObject({
    type: z.literal('snippet'),
    answer: z.string().max(LIMITS.wholeCharacters),
    sources: z.array(source).max(1),
  }),
  z.strictObject({
    type: z.literal('typed'),
    answer: z.string().max(LIMITS.wholeCharacters),
    byOwner: z.literal(true),
  }),
  z.strictObject({ type: z.literal('file'), size: fileSize, sha256 }),
  z.strictObject({
    type: z.literal('chunk'),
    index: chunkIndex,
    size: z.int().positive().max(LIMITS.chunkBytes),
    sha256,
  }),
  z.strictObject({ type: z.literal('task'), output: toolOutput, sources: z.array(source).max(64) }),
]);
export type Content = z.infer<typeof content>;

/** The one type of content that answers each request. */
export const CONTENT_TYPES: Record<RequestIntent, Content['type']> = {
  'summary.read': 'summary',
  'metadata.read': 'listing',
  'snippet.read': 'snippet',
  'file.read': 'file',
  'owner.ask': 'typed',
  'task.submit': 'task',
};

const reply = z.discriminatedUnion('outcome', [
  z.strictObject({ outcome: z.literal('answered'), content }),
  z.strictObject({ outcome: z.literal('not-found') }),
  z.strictObject({ outcome: z.literal('denied'), note: z.string().max(LIMITS.summaryCharacters).optional() }),
  z.strictObject({ outcome: z.literal('pending'), until: time }),
  z.strictObject({ outcome: z.literal('expired') }),
  z.strictObject({ outcome: z.literal('synced') }),
  z.strictObject({ outcome: z.literal('bonded'), profile }),
  z.strictObject({ outcome: z.literal('challenge'), profile, challenge, bits: z.int().min(0).max(256) }),
  z.strictObject({ outcome: z.literal('error'), code: errorCode, message: z.string().max(400) }),
]);
/** Only a chunk has an attachment: its bytes, which follow the signed envelope. */
export type Reply = z.infer<typeof reply> & { attachment?: Buffer };

export const INTENTS = {
  ...BOND_INTENTS,
  ...REQUEST_INTENTS,
  /** One piece of the file that was approved under this `request`. */
  'file.chunk': z.strictObject({ request: randomId, index: chunkIndex }),
  'state.sync': syncBody,
  reply: z.strictObject({ envelope: randomId, reply }),
} as const;

export type Intent = keyof typeof INTENTS;
export type BondIntent = keyof typeof BOND_INTENTS;
export type RequestIntent = keyof typeof REQUEST_INTENTS;
export type Body<Of extends Intent> = z.infer<(typeof INTENTS)[Of]>;
export type Message<Of extends Intent = Intent> = { [Each in Of]: { intent: Each; body: Body<Each> } }[Of];

export const envelopeHeader = z.strictObject({
  version: z.literal(WIRE_VERSION),
  id: randomId,
  from: nodeId,
  to: nodeId,
  time,
  intent: z.string().max(40),
  body: z.unknown(),
});
export type Envelope<Of extends Intent = Intent> = Omit<z.infer<typeof envelopeHeader>, 'intent' | 'body'> &
  Message<Of>;

export function isBondMessage(envelope: Envelope): envelope is Envelope<BondIntent> {
  return Object.hasOwn(BOND_INTENTS, envelope.intent);
}
