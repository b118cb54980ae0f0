export type Fields = Record<string, unknown>;

/** A call that cannot be judged as it is. The message tells the agent what to send instead. */
export class Unjudgeable extends Error {}

export function text(value: unknown): string {
  if (typeof value !== 'string') throw new Error('the event lacks a field that its tool needs');
  return value;
}

/** The agents expand a leading tilde themselves. */
export const pathIn = (value: unknown): string =>
  text(value).replace(/^~(?=\/|$)/, () => process.getBuiltinModule('node:os').homedir());
