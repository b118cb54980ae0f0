import type { TriggerDefinition } from '../../protocol/triggers.ts';
import type { WebhookEvent } from './events.ts';

const choicesIn = (filter: string[] | undefined): string[] | undefined =>
  filter?.flatMap((each) => each.split(',')).map((each) => each.trim());

/** Not a regular expression, in which a pattern of many stars would take for ever. */
function fits(pattern: string, value: string): boolean {
  const [start = '', ...middle] = pattern.split('*');
  const end = middle.pop();
  if (end === undefined) return value === start;
  let position = start.length;
  for (const part of middle) {
    const found = value.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return value.startsWith(start) && value.slice(position).endsWith(end);
}

const fitsAnyCase = (pattern: string, value: string): boolean =>
  fits(pattern.toLowerCase(), value.toLowerCase());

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
    const matches = name === 'branch' ? fits : fitsAnyCase;
    if (!expected || expected.some((pattern) => came.some((value) => matches(pattern, value)))) continue;
    return `Expected ${name} ${expected.join(' or ')}, but it was ${came.join(', ') || 'absent'}.`;
  }
  const isIgnored =
    sender !== undefined &&
    choicesIn(definition.ignoreSender)?.some((pattern) => fitsAnyCase(pattern, sender));
  return isIgnored ? `Its sender, ${sender}, is ignored.` : undefined;
}
