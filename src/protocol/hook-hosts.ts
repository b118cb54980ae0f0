export const HOST_NAMES = ['claude', 'codex', 'gemini'] as const;
export type HostName = (typeof HOST_NAMES)[number];

export const isHostName = (name: unknown): name is HostName => HOST_NAMES.includes(name as HostName);

/** `pass` leaves the call to the agent's own permissions. */
export interface Answer {
  decision: 'allow' | 'deny' | 'pass';
  reason: string;
  /** What the tool is to get instead. Gemini CLI needs all of it. */
  input?: object | undefined;
}

/** All three agents take this exit status as a refusal, with standard error as its reason. */
export const BLOCKED = 2;

export function replyFor(host: HostName, { decision, reason, input }: Answer): object {
  // Codex reports a plain "allow" as an error.
  if (decision === 'pass' || (decision === 'allow' && host === 'codex')) return {};
  if (host === 'gemini')
    return {
      decision,
      reason,
      ...(input &&
        decision === 'allow' && { hookSpecificOutput: { hookEventName: 'BeforeTool', tool_input: input } }),
    };
  return {
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: decision,
      permissionDecisionReason: reason,
    },
  };
}

/** How long the node may take beyond the wait for the owner. */
export const GRACE_SECONDS = 8;
