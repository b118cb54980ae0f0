import { unescape } from 'node:querystring';
import type { TriggerDefinition } from '../../protocol/triggers.ts';
import type { SignedRequest } from '../../store/triggers.ts';

type Source = TriggerDefinition['source'];

/** A delivery in the same terms, whoever sent it. */
export interface WebhookEvent {
  event: string | undefined;
  action: string | undefined;
  repository: string | undefined;
  branches: string[];
  labels: string[];
  sender: string | undefined;
  /** The pull request, issue or branch that it is about. */
  subject: string | undefined;
  payload: unknown;
}

const ID_HEADERS: Record<Source, string[]> = {
  github: ['x-github-delivery'],
  bitbucket: ['x-request-uuid', 'x-request-id'],
  standard: ['webhook-id'],
};
const LONGEST_NAME = 200;
const FORM_START = 'payload=';
const PLUS = 0x2b;
const SPACE = 0x20;

/** `*` in a path stands for each item of a list. */
export function valuesAt(value: unknown, path: string): unknown[] {
  const step = (each: unknown, key: string): unknown[] => {
    if (typeof each !== 'object' || each === null) return [];
    if (key === '*') return Array.isArray(each) ? each : [];
    return Object.hasOwn(each, key) ? [(each as Record<string, unknown>)[key]] : [];
  };
  return path
    .split('.')
    .reduce<unknown[]>((values, key) => values.flatMap((each) => step(each, key)), [value]);
}

/** A tag keeps its prefix, so that it cannot pass for the branch of the same name. */
function refIn(holder: unknown, nameKey: string, typeKey: string): string[] {
  const [name] = valuesAt(holder, nameKey);
  if (typeof name !== 'string') return [];
  const prefix = valuesAt(holder, typeKey).includes('tag') ? 'refs/tags/' : '';
  return [(prefix + name).slice(0, LONGEST_NAME)];
}

export function deliveryIdOf(source: Source, { headers }: SignedRequest): string | null {
  return (
    ID_HEADERS[source]
      .map((name) => headers[name])
      .find(Boolean)
      ?.slice(0, LONGEST_NAME) ?? null
  );
}

/** URLSearchParams alone would use up most of the second in which a large body must be answered. */
function formValueOf(rest: Buffer): string {
  const end = rest.indexOf('&');
  const value = Buffer.from(end < 0 ? rest : rest.subarray(0, end));
  for (let index = 0; index < value.length; index++) if (value[index] === PLUS) value[index] = SPACE;
  return unescape(value.toString());
}

/** The content type is not signed, so the body itself says which of GitHub's two encodings it has. */
function payloadOf(body: Buffer): unknown {
  if (body.length === 0) return {};
  const isForm = body.toString('latin1', 0, FORM_START.length) === FORM_START;
  return JSON.parse(isForm ? formValueOf(body.subarray(FORM_START.length)) : new TextDecoder().decode(body));
}

/** Throws where the body is not JSON. Call it only on a request whose signature holds. */
export function readVerifiedEvent(source: Source, { headers, body }: SignedRequest): WebhookEvent {
  const payload = payloadOf(body);
  const all = (...paths: string[]): string[] =>
    paths
      .flatMap((path) => valuesAt(payload, path))
      .flatMap((value) =>
        typeof value === 'string' || typeof value === 'number' ? String(value).slice(0, LONGEST_NAME) : [],
      );
  const first = (...paths: string[]): string | undefined => all(...paths)[0];

  const event = {
    github: headers['x-github-event'],
    bitbucket: headers['x-event-key'],
    standard: first('type', 'event'),
  }[source]?.slice(0, LONGEST_NAME);
  const serverRepository = ['repository', 'pullRequest.toRef.repository']
    .map((place) => all(`${place}.project.key`, `${place}.slug`).join('/'))
    .find(Boolean);
  const repository = first('repository.full_name', 'data.repository') ?? serverRepository;
  const pushed = valuesAt(payload, 'push.changes.*.new').flatMap((ref) => refIn(ref, 'name', 'type'));
  const branches = [
    ...refIn(payload, 'ref', 'ref_type'),
    ...pushed,
    ...all(
      'pull_request.base.ref',
      'workflow_run.head_branch',
      'check_suite.head_branch',
      'pullrequest.destination.branch.name',
      'pullRequest.toRef.displayId',
      'changes.*.ref.id',
      'data.branch',
    ),
  ].map((branch) => branch.replace(/^refs\/heads\//, ''));
  const number = first(
    'pull_request.number',
    'issue.number',
    'discussion.number',
    'pullrequest.id',
    'pullRequest.id',
    'issue.id',
    'data.id',
  );
  return {
    event,
    action: source === 'bitbucket' ? event?.split(':').at(-1) : first('action', 'data.action'),
    repository,
    branches,
    labels: all('pull_request.labels.*.name', 'issue.labels.*.name', 'data.labels.*'),
    sender: first('sender.login', 'actor.nickname', 'actor.name'),
    subject: number ? `${repository ?? ''}#${number}` : branches[0] && `${repository ?? ''}@${branches[0]}`,
    payload,
  };
}

export const isPing = ({ event }: WebhookEvent): boolean => event === 'ping' || event === 'diagnostics:ping';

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
