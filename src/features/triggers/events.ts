import { unescape } from 'node:querystring';
import type { TriggerDefinition } from '../../protocol/triggers.ts';
import type { SignedRequest } from '../../store/delivery-bodies.ts';
import { runInSlices } from '../../system/slices.ts';

type Source = TriggerDefinition['source'];

/** A delivery in the same terms, whoever sent it. */
export interface WebhookEvent {
  event: string | undefined;
  action: string | undefined;
  /** The action, and before it GitHub's word for it where the sender has another. */
  actions: string[];
  isDeletion: boolean;
  repository: string | undefined;
  branches: string[];
  /** Where the event adds or removes labels: those alone. */
  labels: string[];
  sender: string | undefined;
  /** The sender by a name that nobody else can take, as anyone can a nickname on Bitbucket Cloud. */
  account: string | undefined;
  /** The pull request, issue or branch that it is about. */
  subject: string | undefined;
  payload: unknown;
}

const ID_HEADERS: Record<Source, string[]> = {
  github: ['x-github-delivery'],
  bitbucket: ['x-request-uuid', 'x-request-id'],
  standard: ['webhook-id'],
};
export const EVENT_HEADERS = { github: 'x-github-event', bitbucket: 'x-event-key' };
const BRANCH_FIELDS = [
  'pull_request.base.ref',
  'check_suite.head_branch',
  'check_run.check_suite.head_branch',
  'workflow_job.head_branch',
  'release.target_commitish',
  'merge_group.base_ref',
  'deployment.ref',
  'branches.*.name',
  'pullrequest.destination.branch.name',
  'commit_status.refname',
  'pullRequest.toRef.displayId',
  'data.branch',
];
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

export const textsAt = (value: unknown, ...paths: string[]): string[] =>
  paths
    .flatMap((path) => valuesAt(value, path))
    .flatMap((each) =>
      typeof each === 'string' || typeof each === 'number' ? String(each).slice(0, LONGEST_NAME) : [],
    );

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

const payloads = new WeakMap<Buffer, unknown>();

/**
 * The content type is not signed, so the body itself says which of GitHub's two encodings it has. URLSearchParams
 * would use up most of the second in which a large body must be answered.
 */
function* parsing(body: Buffer): Generator<unknown> {
  const isForm = body.toString('latin1', 0, FORM_START.length) === FORM_START;
  let bytes = body;
  if (isForm) {
    bytes = Buffer.from(body.subarray(FORM_START.length, body.includes('&') ? body.indexOf('&') : undefined));
    for (let at = 0; at < bytes.length; at++) if (bytes[at] === PLUS) bytes[at] = SPACE;
    yield;
  }
  let text = body.length > 0 ? new TextDecoder().decode(bytes) : '{}';
  yield;
  if (isForm) yield (text = unescape(text));
  payloads.set(body, JSON.parse(text));
}

/** Parses a large body in steps, between which others are served. Whoever reads it later hears of any fault. */
export const parseAhead = ({ body }: SignedRequest): Promise<void> =>
  runInSlices(parsing(body)).catch(() => {});

function payloadOf(body: Buffer): unknown {
  if (!payloads.has(body)) parsing(body).toArray();
  return payloads.get(body);
}

const labelsIn = (payload: unknown): string[] =>
  textsAt(
    payload,
    'pull_request.labels.*.name',
    'issue.labels.*.name',
    'discussion.labels.*.name',
    'data.labels.*',
  );

/** Gitea up to 1.25 does not say which label changed, so it is told from the labels at the change before. */
function labelsOf(payload: unknown, action: string | undefined, earlier: () => unknown) {
  const [now, one] = [labelsIn(payload), textsAt(payload, 'label.name')];
  if (action === 'labeled' || action === 'unlabeled') return { labels: one.length > 0 ? one : now };
  if (action !== 'label_updated' && action !== 'label_cleared') return { labels: now };
  const told = [...one, ...textsAt(payload, 'changes.added_labels.*.name', 'changes.removed_labels.*.name')];
  const before = told.length > 0 ? [] : labelsIn(earlier());
  const changed = told.length > 0 ? new Set(told) : new Set(now).symmetricDifference(new Set(before));
  const added = now.filter((label) => changed.has(label));
  return added.length > 0
    ? { labels: added, alias: 'labeled' }
    : { labels: [...changed], alias: 'unlabeled' };
}

/** The branches and tags that an event is about, and whether it deletes them all. */
function refsOf(payload: unknown, event: string | undefined): { branches: string[]; isDeletion: boolean } {
  const changes = [...valuesAt(payload, 'push.changes.*'), ...valuesAt(payload, 'changes.*')];
  const deletes = (change: unknown): boolean =>
    valuesAt(change, 'new').includes(null) || valuesAt(change, 'type').includes('DELETE');
  const isDeletion =
    event === 'delete' ||
    valuesAt(payload, 'deleted').includes(true) ||
    /^0{40,}$/.test(textsAt(payload, 'after')[0] ?? '') ||
    (changes.length > 0 && changes.every(deletes));
  const pushed = changes
    .filter((change) => deletes(change) === isDeletion)
    .flatMap((change) => [
      ...refIn(valuesAt(change, isDeletion ? 'old' : 'new')[0], 'name', 'type'),
      ...textsAt(change, 'ref.id'),
    ]);
  // A fork's `main` is not the repository's.
  const [own] = textsAt(payload, 'repository.full_name');
  const [head = own] = textsAt(payload, 'workflow_run.head_repository.full_name');
  const branches = [
    ...refIn(payload, 'ref', 'ref_type'),
    ...pushed,
    ...textsAt(payload, 'workflow_run.head_branch').map((name) => (head === own ? name : `${head}:${name}`)),
    ...textsAt(payload, ...BRANCH_FIELDS),
  ];
  return { branches: branches.map((branch) => branch.replace(/^refs\/heads\//, '')), isDeletion };
}

/** Throws where the body is not JSON. Call it only on a request whose signature holds. */
export function readVerifiedEvent(
  source: Source,
  { headers, body }: SignedRequest,
  lastLabelling: (subject: string) => unknown = () => undefined,
): WebhookEvent {
  const payload = payloadOf(body);
  const all = (...paths: string[]): string[] => textsAt(payload, ...paths);
  const first = (...paths: string[]): string | undefined => all(...paths)[0];

  const event = {
    github: headers[EVENT_HEADERS.github],
    bitbucket: headers[EVENT_HEADERS.bitbucket],
    standard: first('type', 'event'),
  }[source]?.slice(0, LONGEST_NAME);
  const serverRepository = ['repository', 'pullRequest.toRef.repository']
    .map((place) => all(`${place}.project.key`, `${place}.slug`).join('/'))
    .find(Boolean);
  const repository = first('repository.full_name', 'data.repository') ?? serverRepository;
  const { branches, isDeletion } = refsOf(payload, event);
  const number = first(
    'pull_request.number',
    'issue.number',
    'discussion.number',
    'pullrequest.id',
    'pullRequest.id',
    'issue.id',
    'data.id',
  );
  const subject = number
    ? `${repository ?? ''}#${number}`
    : branches[0] && `${repository ?? ''}@${branches[0]}`;
  const action = source === 'bitbucket' ? event?.split(':').at(-1) : first('action', 'data.action');
  const { labels, alias } = labelsOf(payload, action, () => subject && lastLabelling(subject));
  const aliases = [alias, isDeletion && 'deleted', action === 'synchronized' && 'synchronize', action];
  return {
    event,
    action,
    actions: [...new Set(aliases.filter((each) => typeof each === 'string'))],
    isDeletion: isDeletion && source !== 'standard',
    repository,
    branches,
    labels,
    sender: first('sender.login', 'actor.nickname', 'actor.name'),
    account: first('sender.login', 'actor.account_id', 'actor.uuid', 'actor.name'),
    subject,
    payload,
  };
}

export const isPing = ({ event }: WebhookEvent): boolean => event === 'ping' || event === 'diagnostics:ping';
