import type { TriggerDefinition } from '../protocol/triggers.ts';
import type { WebhookEvent } from './events.ts';

const choicesIn = (filter: string[] | undefined): string[] | undefined =>
  filter?.flatMap((each) => each.split(',')).map((each) => each.trim());

function fits(pattern: string, value: string, flags: string): boolean {
  return new RegExp(
    `^${pattern
      .split(/\*+/)
      .map((part) => RegExp.escape(part))
      .join('.*')}$`,
    flags,
  ).test(value);
}

/** What was expected and what came, for the first filter that the event fails. */
export function mismatchOf(
  definition: TriggerDefinition,
  { event, action, repository, branches, labels, sender }: WebhookEvent,
): string | undefined {
  const actual = {
    event: [event, event && action && `${event}.${action}`],
    action: [action],
    repository: [repository],
    branch: branches,
    label: labels,
  };
  for (const [name, values] of Object.entries(actual)) {
    const expected = choicesIn(definition[name as keyof typeof actual]);
    const came = (values as (string | undefined)[]).filter((value) => value !== undefined);
    // Only git tells case apart.
    if (
      !expected ||
      expected.some((pattern) => came.some((value) => fits(pattern, value, name === 'branch' ? '' : 'i')))
    )
      continue;
    return `Expected ${name} ${expected.join(' or ')}, but it was ${came.join(', ') || 'absent'}.`;
  }
  const isIgnored =
    sender !== undefined && choicesIn(definition.ignoreSender)?.some((pattern) => fits(pattern, sender, 'i'));
  return isIgnored ? `Its sender, ${sender}, is ignored.` : undefined;
}
