import { branchName, type RunSubject } from '../../protocol/forges.ts';
import { textsAt, valuesAt, type WebhookEvent } from './events.ts';

/** Each part is checked for its form, since git and the forge's API get it. */
export function subjectOf({ payload, repository, branches }: WebhookEvent): RunSubject {
  const first = (form: RegExp, ...paths: string[]): string | undefined =>
    textsAt(payload, ...paths).find((text) => form.test(text));
  const has = (...paths: string[]): boolean => paths.some((path) => valuesAt(payload, path).some(Boolean));
  const number = first(/^[1-9]\d{0,9}$/, 'pull_request.number', 'issue.number', 'pullRequest.id');
  const commit = first(
    /^[\da-f]{12,40}$/,
    'pull_request.head.sha',
    'pullRequest.fromRef.latestCommit',
    'pullrequest.source.commit.hash',
  );

  function pullOf(): RunSubject['pull'] {
    if (number && has('pull_request.head', 'issue.pull_request'))
      return { ref: `refs/pull/${number}/head`, commit };
    if (number && has('pullRequest.fromRef')) return { ref: `refs/pull-requests/${number}/from`, commit };
    const source = branchName.safeParse(textsAt(payload, 'pullrequest.source.branch.name')[0]).data;
    const fork = first(/^\w[\w.-]*\/\w[\w.-]*$/, 'pullrequest.source.repository.full_name');
    return source === undefined ? undefined : { ref: `refs/heads/${source}`, commit, repository: fork };
  }

  return {
    repository,
    number: number === undefined ? undefined : Number(number),
    title: textsAt(payload, 'pull_request.title', 'issue.title')[0],
    branch: branchName.safeParse(branches[0]).data,
    pull: pullOf(),
  };
}
