import type { TriggerDefinition } from './triggers.ts';

/** What the owner should know before enabling a trigger that starts runs. */
export function termsOf({ agent, from, guard: chosen, source }: TriggerDefinition): string[] {
  if (agent === undefined) return [];
  const usual = source === 'standard' ? 'whoever has its secret' : 'members of the repository';
  return [
    `Who starts its runs: ${from?.join(', ') ?? usual}.`,
    chosen === 'sandbox'
      ? 'Commands in its runs need no card, where the sandbox is the guard of the workspace too.'
      : 'Its runs are supervised.',
  ];
}
