import * as z from 'zod';

/** What a card for the method is bound to. If that changes before the owner answers, approving fails. */
export type Target =
  | 'node'
  | 'peer'
  | 'label'
  | 'hook'
  | 'starter-rules'
  | 'setting'
  | 'rule'
  | 'new-rule'
  | 'new-run'
  | 'assertion'
  | 'card'
  | 'tool'
  | 'pause'
  | 'workspace'
  | 'trigger'
  | 'delivery'
  | 'output-file'
  | 'invite'
  | 'referral'
  | 'pairing'
  | 'browser'
  | 'passkey'
  | 'token'
  | 'agent'
  | 'queue-server';

/** A target as it stands. */
export interface Described {
  /** Shown on the card. */
  shown: string;
  /** Whatever else the approval is bound to. */
  bound?: unknown;
}

/** A feature's targets. A card's fingerprint is the hash of what one returns. */
export type Targets<Needs> = { [Name in Target]?: (core: Needs, input: never) => Described };

export interface Method<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  description: string;
  input: Input;
  output: Output;
  /**
   * What an agent's call comes to. `card`, the default: nothing happens until the owner approves.
   * `conditional`: a card, unless the call is harmless, such as one that only tightens.
   */
  agents: 'card' | 'conditional' | 'allowed' | 'refused';
  /** Every method that can become a card has one. */
  target?: Target;
  /** Reads leave no record in the audit. */
  isRead?: true;
  /** It sets an agent to work, which a paused node refuses, to the owner too. */
  startsWork?: true;
  /** Inputs that are never stored, logged or put on a card. */
  secrets?: string[];
  /** Inputs where a secret might be put by mistake. A card shows them, but the audit does not keep them. */
  unaudited?: string[];
  /** It uses the key that the passphrase gives, which a signed-in browser does not hold. */
  needsPassphrase?: true;
  /** An agent whose call was approved may see the result. Others are for the owner alone. */
  sharesResult?: true;
  /** The command line can run it on the node's folder while the node is down. */
  worksOffline?: true;
  /** Its command. Inputs that are not listed as arguments become options. */
  command?: { words: string; arguments: string[]; example: string };
}

type Access = { agents?: 'conditional'; target: Target } | { agents: 'allowed' | 'refused'; target?: never };

type Entry<Shape, Output> = Omit<Method, 'input' | 'output' | 'agents' | 'target'> & {
  input?: Shape;
  output?: Output;
};

export const nothing = z.object({});

/** A method is the owner's alone, takes nothing and returns nothing, unless its entry says otherwise. */
export function method<
  const Who extends Access,
  const Shape extends z.ZodRawShape = {},
  Output extends z.ZodType = typeof nothing,
>(
  entry: Entry<Shape, Output> & Who,
): Method<z.ZodObject<Shape, z.core.$strict>, Output> & {
  agents: Who extends { agents: infer Given } ? Given : 'card';
} {
  return { agents: 'card', output: nothing, ...entry, input: z.strictObject(entry.input ?? {}) } as never;
}

const readWhere =
  <Who extends 'allowed' | 'refused'>(agents: Who) =>
  <const Shape extends z.ZodRawShape = {}, Output extends z.ZodType = never>(entry: Entry<Shape, Output>) =>
    method<{ agents: Who }, Shape, Output>({ ...entry, agents, isRead: true });

export const ownersRead = readWhere('refused');
/** Agents may make it too. */
export const anyonesRead = readWhere('allowed');

/** `usage` is the words and then the arguments, as in `runs stop <id>`. `example` is what follows the words. */
export function command(usage: string, example = ''): NonNullable<Method['command']> {
  const [words = '', ...names] = usage.replaceAll('>', '').split(' <');
  return { words, arguments: names, example: `${words} ${example}`.trim() };
}

export const peerName = z.string().min(1).max(100).describe("A peer's name or id.");

const UNITS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
export const DURATION = /^[1-9]\d{0,3}[smhdw]$/;
export const duration = z.string().regex(DURATION, 'must look like 30m, 2h or 7d');

export function millisecondsIn(text: string): number {
  return Number(text.slice(0, -1)) * UNITS[text.at(-1) as keyof typeof UNITS];
}
