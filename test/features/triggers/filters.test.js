import { expect, test } from 'vitest';
import { readVerifiedEvent } from '../../../src/features/triggers/events.ts';
import { mismatchOf } from '../../../src/features/triggers/filters.ts';
import { associationOf, senderFault } from '../../../src/features/triggers/senders.ts';
import { subjectOf } from '../../../src/features/triggers/subjects.ts';
import { pullRequest } from './support.js';

const eventOf = (payload, source = 'github') =>
  readVerifiedEvent(source, {
    headers: { 'x-github-event': 'pull_request' },
    body: Buffer.from(JSON.stringify(payload)),
  });

test.each([
  ['event', 'pull_request.opened', 'pull_request.closed'],
  ['event', 'push, pull_request', 'pull'],
  ['action', 'opened', 'open'],
  ['repository', 'ACME/*', 'acme/sh.p'],
  ['branch', 'm*n', 'Main'],
  ['branch', '*a*i*', 'mai*in'],
  ['label', 'Review', 'urgent'],
])('the %s filter takes %s and not %s', (filter, right, wrong) => {
  expect(mismatchOf({ [filter]: [right] }, eventOf(pullRequest('')))).toBeUndefined();
  expect(mismatchOf({ [filter]: [wrong] }, eventOf(pullRequest('')))).toContain(
    `Expected ${filter} ${wrong}, but`,
  );
});

test('a pattern of many stars comes to an end', () => {
  expect(mismatchOf({ branch: [`${'*a'.repeat(50)}b`] }, eventOf({ ref: 'a'.repeat(200) }))).toContain(
    'Expected',
  );
});

test.each([
  ['github', { ref: 'refs/tags/main' }],
  ['github', { ref: 'main', ref_type: 'tag' }],
  ['bitbucket', { push: { changes: [{ new: { type: 'tag', name: 'main' } }] } }],
  ['bitbucket', { changes: [{ ref: { id: 'refs/tags/main', displayId: 'main', type: 'TAG' } }] }],
])('a tag is not the branch of its name: %s %j', (source, payload) => {
  expect(mismatchOf({ branch: ['main'] }, eventOf(payload, source))).toBe(
    'Expected branch main, but it was refs/tags/main.',
  );
});

const eventNamed = (event, payload, source = 'github', earlier = undefined) =>
  readVerifiedEvent(
    source,
    {
      headers: { 'x-github-event': event, 'x-event-key': event },
      body: Buffer.from(JSON.stringify(payload)),
    },
    () => earlier,
  );
const matches = (definition, ...event) => mismatchOf(definition, eventNamed(...event)) === undefined;
const issueWith = (...names) => ({ issue: { number: 1, labels: names.map((name) => ({ name })) } });

test.each([
  [true, 'issues', { action: 'labeled', label: { name: 'urgent' } }],
  [false, 'issues', { action: 'labeled', label: { name: 'bug' } }],
  [false, 'issues', { action: 'unlabeled', label: { name: 'old' } }],
  [false, 'issues', { action: 'unlabeled', label: { name: 'urgent' }, ...issueWith('bug') }],
  [false, 'issues', { action: 'assigned' }],
  [true, 'issue_comment', { action: 'created' }],
  [true, 'issues', { action: 'label_updated', changes: { added_labels: [{ name: 'urgent' }] } }],
  [false, 'issues', { action: 'label_updated', changes: { added_labels: [{ name: 'bug' }] } }],
  [false, 'issues', { action: 'label_updated', label: { name: 'urgent' }, ...issueWith('bug') }],
  [true, 'issues', { action: 'label_updated' }, issueWith('bug')],
  [false, 'issues', { action: 'label_updated' }, issueWith('urgent')],
  [false, 'issues', { action: 'label_updated' }, issueWith('urgent', 'bug', 'old')],
])('--label urgent is %s for %s %j', (fires, event, fields, earlier) => {
  const payload = { ...issueWith('urgent', 'bug'), ...fields };
  expect(matches({ label: ['urgent'] }, event, payload, 'github', earlier)).toBe(fires);
});

test('a trigger that names a removal gets it', () => {
  const removed = { action: 'unlabeled', label: { name: 'urgent' }, ...issueWith() };
  expect(matches({ event: ['issues.unlabeled'], label: ['urgent'] }, 'issues', removed)).toBe(true);
  expect(matches({ action: ['deleted'] }, 'push', { ref: 'refs/heads/main', deleted: true })).toBe(true);
  expect(matches({ event: ['delete'] }, 'delete', { ref: 'main', ref_type: 'branch' })).toBe(true);
});

test.each([
  [true, 'check_run', { check_run: { check_suite: { head_branch: 'main' } } }],
  [true, 'workflow_job', { workflow_job: { head_branch: 'main' } }],
  [true, 'release', { release: { target_commitish: 'main' } }],
  [true, 'status', { branches: [{ name: 'main' }] }],
  [true, 'merge_group', { merge_group: { base_ref: 'refs/heads/main' } }],
  [
    false,
    'workflow_run',
    { workflow_run: { head_branch: 'main', head_repository: { full_name: 'sam/shop' } } },
  ],
  [true, 'push', { ref: 'refs/heads/main', deleted: false, after: 'a'.repeat(40) }],
  [false, 'push', { ref: 'refs/heads/main', deleted: true }],
  [false, 'push', { ref: 'refs/heads/main', after: '0'.repeat(40) }],
  [false, 'delete', { ref: 'main', ref_type: 'branch' }],
  [false, 'repo:push', { push: { changes: [{ old: { name: 'main' }, new: null }] } }, 'bitbucket'],
  [
    false,
    'repo:refs_changed',
    { changes: [{ ref: { id: 'refs/heads/main' }, type: 'DELETE' }] },
    'bitbucket',
  ],
  [true, 'repo:refs_changed', { changes: [{ ref: { id: 'refs/heads/main' }, type: 'UPDATE' }] }, 'bitbucket'],
])('--branch main is %s for %s %j', (fires, ...event) => {
  expect(matches({ branch: ['main'] }, ...event)).toBe(fires);
});

test.each([
  ['pull_request.title=/fix*', 'pull_request.title=fix'],
  ['pull_request.number=6,7', 'pull_request.number!=7'],
  ['pull_request.draft!=true', 'pull_request.draft=*'],
  ['pull_request.labels.*.name=review', 'pull_request.labels.*.name!=review'],
])('--where takes %s and not %s', (right, wrong) => {
  const event = eventOf(pullRequest('/fix this'));
  expect(mismatchOf({ where: [right] }, event)).toBeUndefined();
  expect(mismatchOf({ where: [right, wrong] }, event)).toContain(`Expected ${wrong}, but`);
});

const by = (login, association) => ({ user: { login }, author_association: association });
const faultOf = (definition, payload, source = 'github') => {
  const event = eventNamed('any', { sender: { login: 'sam' }, ...payload }, source);
  return senderFault({ source, agent: 'qwen', ...definition }, event, associationOf(event));
};
const OWN = { repository: { full_name: 'a/b' } };

test.each([
  [true, { action: 'created', issue: by('max', 'NONE'), comment: by('sam', 'MEMBER') }],
  [false, { action: 'created', issue: by('max', 'OWNER'), comment: by('sam', 'NONE') }],
  [false, { action: 'edited', issue: by('max', 'OWNER'), comment: by('max', 'OWNER') }],
  [false, { action: 'submitted', pull_request: by('max', 'OWNER'), review: by('sam', 'CONTRIBUTOR') }],
  [false, { action: 'synchronize', pull_request: by('max', 'MEMBER') }],
  [true, { action: 'labeled', issue: by('max', 'NONE') }],
  [false, { action: 'labeled', issue: by('sam', 'NONE') }],
  [false, { action: 'label_updated', ...issueWith('a'), pull_request: by('sam') }],
  [false, { action: 'labeled', issue: by('max', 'NONE'), sender: { login: 'labeler[bot]', type: 'Bot' } }],
  [true, { pusher: { name: 'sam' } }],
  [true, { comment: by('sam'), repository: { owner: { login: 'sam' } } }],
  [true, { comment: by('sam'), repository: { private: true } }],
  [false, { action: 'started', repository: { private: false } }],
  [true, { ...OWN, workflow_run: { event: 'push', head_repository: OWN.repository } }],
  [false, { ...OWN, workflow_run: { event: 'issue_comment', head_repository: OWN.repository } }],
  [false, { pullrequest: { id: 1 }, repository: { is_private: false } }, 'bitbucket'],
  [true, { pullrequest: { id: 1 }, repository: { is_private: true } }, 'bitbucket'],
  [true, { sender: undefined, type: 'daily' }, 'standard'],
])('it is %s that a run starts by default for %j', (starts, payload, source) => {
  expect(faultOf({}, payload, source) === undefined).toBe(starts);
});

test('--from widens or narrows that, and a note is for anyone', () => {
  const comment = { comment: by('sam', 'CONTRIBUTOR') };
  for (const from of ['anyone', 'members,CONTRIBUTOR', '@Sam'])
    expect(faultOf({ from: [from] }, comment)).toBeUndefined();
  expect(faultOf({ agent: undefined }, comment)).toBeUndefined();
  expect(faultOf({ from: ['owner'] }, { comment: by('sam', 'MEMBER') })).toContain(
    'the association of sam is member',
  );
  const namesake = { sender: undefined, actor: { nickname: 'max', account_id: '557058:1' } };
  expect(faultOf({ from: ['@max'] }, namesake, 'bitbucket')).toContain('nothing tells what 557058:1 is');
});

test("a pull request's head is found for each forge, and nothing that git could misread is kept", () => {
  const pullOf = (payload) => subjectOf(eventOf(payload)).pull;
  const source = (name, fork) => ({
    pullrequest: { source: { branch: { name }, repository: { full_name: fork } } },
  });
  expect(pullOf({ issue: { number: 7, pull_request: {} } })).toEqual({ ref: 'refs/pull/7/head' });
  expect(pullOf({ issue: { number: 7, pull_request: null } })).toBeUndefined();
  expect(pullOf({ pull_request: { number: 7, head: { sha: '--all' } } })).toEqual({
    ref: 'refs/pull/7/head',
  });
  expect(pullOf({ pullRequest: { id: 7, fromRef: {} } })).toEqual({ ref: 'refs/pull-requests/7/from' });
  expect(pullOf(source('cake', 'sam/shop'))).toEqual({ ref: 'refs/heads/cake', repository: 'sam/shop' });
  expect(pullOf(source('cake', '../shop'))).toEqual({ ref: 'refs/heads/cake' });
  expect(pullOf(source('cake:refs/base'))).toBeUndefined();
});
