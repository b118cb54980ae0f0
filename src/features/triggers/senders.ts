// Who caused an event, and what the signed body proves of their standing in the repository.
import type { TriggerDefinition } from '../../protocol/triggers.ts';
import { choicesIn, fitsAnyCase } from './filters.ts';
import { textsAt, valuesAt, type WebhookEvent } from './events.ts';

const MEMBERS = ['owner', 'member', 'collaborator'];
/** Innermost first. The association in each is that of its own author, who need not be the sender. */
const WRITTEN = ['comment', 'review', 'pull_request', 'issue', 'discussion'];
const WRITING = ['created', 'opened', 'submitted'];
/** What only someone with rights can do to another's issue or pull request. */
const TRIAGE = ['labeled', 'unlabeled', 'assigned', 'milestoned', 'demilestoned', 'locked', 'unlocked'];
/** Fields of the events that need the right to write: a push, a new or deleted ref, a release, a dispatch. */
const WRITERS_FIELDS = ['pusher', 'push.changes', 'changes.*.refId', 'ref_type', 'release', 'client_payload'];
const WRITERS_WORKFLOWS = ['push', 'schedule', 'workflow_dispatch', 'release', 'merge_group'];

function statedAssociation({ payload, sender, action = '' }: WebhookEvent): string | undefined {
  const written = WRITTEN.flatMap((name) => valuesAt(payload, name)).filter(Boolean);
  const isSenders = (each: unknown, index: number): boolean => {
    const [author] = textsAt(each, 'user.login');
    return author === undefined ? index === 0 && WRITING.includes(action) : author === sender;
  };
  return written
    .filter(isSenders)
    .flatMap((each) => textsAt(each, 'author_association'))[0]
    ?.toLowerCase();
}

function provesRights({ payload, sender, actions, repository }: WebhookEvent): boolean {
  const is = (path: string, value: unknown): boolean => valuesAt(payload, path).includes(value);
  const [author] = textsAt(payload, 'pull_request.user.login', 'issue.user.login', 'discussion.user.login');
  // A template labels a stranger's issue in her own name, and a bot labels anyone's.
  const isPerson = !is('sender.type', 'Bot') && !textsAt(payload, 'sender.id')[0]?.startsWith('-');
  const isTriage = isPerson && author !== sender && actions.some((action) => TRIAGE.includes(action));
  const isPrivate =
    is('repository.private', true) ||
    // On Bitbucket Cloud a private repository's issues may be public.
    (is('repository.is_private', true) && valuesAt(payload, 'issue').length === 0) ||
    ['repository', 'pullRequest.toRef.repository'].some(
      (place) => is(`${place}.public`, false) && !is(`${place}.project.public`, true),
    );
  const isOwnWorkflow =
    is('workflow_run.head_repository.full_name', repository) &&
    WRITERS_WORKFLOWS.some((cause) => is('workflow_run.event', cause));
  const isWriters = WRITERS_FIELDS.some((path) => valuesAt(payload, path).some(Boolean));
  return isTriage || isPrivate || isOwnWorkflow || isWriters;
}

/** In GitHub's words. Nothing, where the payload does not tell. */
export function associationOf(event: WebhookEvent): string | undefined {
  const { payload, account } = event;
  const stated = statedAssociation(event);
  if (stated && MEMBERS.includes(stated)) return stated;
  if (account && textsAt(payload, 'repository.owner.login', 'repository.owner.account_id').includes(account))
    return 'owner';
  return provesRights(event) ? 'collaborator' : stated;
}

export const isMember = (association: string | undefined): boolean => MEMBERS.includes(association ?? '');

/** Why the trigger does not hear this sender, if it does not. */
export function senderFault(
  { from, agent, source }: TriggerDefinition,
  { account }: WebhookEvent,
  association: string | undefined,
): string | undefined {
  // A Standard Webhooks sender has no members: it is the one service that the owner gave the secret.
  const isOpen = agent === undefined || (source === 'standard' && account === undefined);
  const allowed = choicesIn(from) ?? [isOpen ? 'anyone' : 'members'];
  const admits = (choice: string): boolean =>
    choice.startsWith('@')
      ? account !== undefined && fitsAnyCase(choice.slice(1), account)
      : ['anyone', association, isMember(association) && 'members'].includes(choice.toLowerCase());
  if (allowed.some(admits)) return undefined;
  const standing = association
    ? `the association of ${account} is ${association}`
    : `nothing tells what ${account ?? 'its sender'} is to the repository`;
  const fix = account ? `@${account}` : 'anyone';
  return `Expected it from ${allowed.join(' or ')}, but ${standing}. Adding "${fix}" to its senders ("from") would allow it.`;
}
