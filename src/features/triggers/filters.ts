import { OWN_WORDS } from '../../protocol/forges.ts';
import { FIELD_FILTER, type TriggerDefinition } from '../../protocol/triggers.ts';
import { valuesAt, type WebhookEvent } from './events.ts';

/** These bring new work, so an issue or pull request that has the label by then counts. */
const NEW_WORK = ['opened', 'reopened', 'synchronize', 'ready_for_review', 'labeled'];
const LABELLED_EVENTS = ['issues', 'pull_request', 'discussion'];

export const choicesIn = (filter: string[] | undefined): string[] | undefined =>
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

export const fitsAnyCase = (pattern: string, value: string): boolean =>
  fits(pattern.toLowerCase(), value.toLowerCase());

function fieldMismatch(condition: string, payload: unknown): string | undefined {
  const [, path = '', not, patterns = ''] = FIELD_FILTER.exec(condition)!;
  const came = valuesAt(payload, path).map((value) =>
    typeof value === 'string' ? value : JSON.stringify(value),
  );
  const isMatch = choicesIn([patterns])!.some((pattern) => came.some((value) => fitsAnyCase(pattern, value)));
  if (isMatch !== Boolean(not)) return undefined;
  return `Expected ${condition}, but it was ${came.join(', ').slice(0, 200).toWellFormed() || 'absent'}.`;
}

/** A removal, or a change to an issue that merely has the label, counts only for a trigger that names it. */
function unaskedFor(definition: TriggerDefinition, { event = '', actions, isDeletion }: WebhookEvent) {
  const named = choicesIn([...(definition.event ?? []), ...(definition.action ?? [])])!;
  const names = [...actions, ...actions.map((action) => `${event}.${action}`), isDeletion && 'delete'];
  // Gitea has one action for adding a label and for removing it.
  const telling = named.filter((name) => !name.endsWith('label_updated'));
  if (telling.some((name) => names.includes(name.toLowerCase()))) return undefined;
  if (isDeletion) return 'It deletes the branch or tag. Only the action "deleted" asks for that.';
  const isHousekeeping =
    LABELLED_EVENTS.includes(event) &&
    actions.length > 0 &&
    !actions.some((action) => NEW_WORK.includes(action));
  return definition.label && isHousekeeping
    ? `It does not add the label: its action is ${actions[0]}.`
    : undefined;
}

/** What the node itself posted or pushed would otherwise start the next run. */
function isOwnDoing({ payload, action }: WebhookEvent): boolean {
  const [text] = valuesAt(payload, action === 'opened' ? 'pull_request.body' : 'comment.body');
  const [ref] = valuesAt(payload, 'ref');
  return (
    (typeof text === 'string' && text.trimEnd().endsWith(OWN_WORDS)) ||
    (typeof ref === 'string' && /^(refs\/heads\/)?nuncio-[\da-f]{12}$/.test(ref))
  );
}

/** What was expected and what came, for the first filter that the event fails. Its sender's standing is judged apart. */
export function mismatchOf(definition: TriggerDefinition, given: WebhookEvent): string | undefined {
  const { event, actions, repository, branches, labels, sender, payload } = given;
  const actual = {
    event: [event, ...actions.map((action) => event && `${event}.${action}`)],
    action: actions,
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
  if (isIgnored) return `Its sender, ${sender}, is ignored.`;
  if (definition.agent && isOwnDoing(given)) return 'The node itself sent that to the forge.';
  const fields = definition.where?.map((condition) => fieldMismatch(condition, payload));
  return fields?.find(Boolean) ?? unaskedFor(definition, given);
}
