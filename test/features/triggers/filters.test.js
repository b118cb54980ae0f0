import { expect, test } from 'vitest';
import { readVerifiedEvent, mismatchOf } from '../../../src/features/triggers/events.ts';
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
