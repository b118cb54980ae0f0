import type { Graph } from '../protocol/catalog/review.ts';

/** Mermaid takes a hyphen for the start of an arrow. */
const idOf = (state: string | null): string => state?.replaceAll('-', '_') ?? 'any_state';

export function mermaidOf({ initial, states, transitions }: Graph): string {
  const lines = [
    ...states.flatMap(({ name }) => (idOf(name) === name ? [] : `state "${name}" as ${idOf(name)}`)),
    ...(transitions.some(({ from }) => from === null) ? [`state "any state" as ${idOf(null)}`] : []),
    `[*] --> ${idOf(initial)}`,
    ...transitions.map(({ from, to, event, guard }) => {
      const words = [event, guard].filter(Boolean).join(', ');
      return `${idOf(from)} --> ${idOf(to)}${words && `: ${words}`}`;
    }),
    ...states.flatMap(({ name, isFinal }) => (isFinal ? `${idOf(name)} --> [*]` : [])),
  ];
  return ['stateDiagram-v2', ...lines.map((line) => `  ${line}`)].join('\n');
}
