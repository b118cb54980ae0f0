import { afterAll, beforeAll, expect, test } from 'vitest';
import { TRIGGER_LIMITS } from '../../../src/protocol/triggers.ts';
import { activate, fromGitHub, notesOf, outcomesOf, pullRequest, startListening } from './support.js';

let node;
beforeAll(async () => void (node = await startListening()));
afterAll(() => node?.remove());

/** Sends `count` requests, 50 at a time, and counts each answer. */
async function tally(count, send) {
  const answers = {};
  let sent = 0;
  const sender = async () => {
    while (sent < count) {
      const answer = await send(sent++);
      answers[answer] = (answers[answer] ?? 0) + 1;
    }
  };
  await Promise.all(Array.from({ length: 50 }, sender));
  return answers;
}

test.each([
  ['id', (index) => [pullRequest('Once', { index }), { id: 'same' }]],
  ['body', () => [pullRequest('Once')]],
])('the same %s, sent 50 times at once, runs once', async (name, request) => {
  await activate(node, name);
  expect(await tally(50, (index) => fromGitHub(node, name, ...request(index)))).toEqual({
    '202 accepted': 1,
    '202 duplicate': 49,
  });
  expect(await notesOf(node, name)).toEqual(['Once']);
});

test('a duplicate is caught after 5,000 other deliveries, 1,000 rejected ones and a restart', async () => {
  await activate(node, 'busy', { event: ['pull_request'], note: '{{pull_request.title}}' });
  const send = (...request) => fromGitHub(node, 'busy', ...request);
  expect(await send(pullRequest('First'), { id: 'first' })).toBe('202 accepted');
  expect(await tally(5000, (index) => send({ index }, { event: 'star' }))).toEqual({ '202 no-match': 5000 });
  expect(await tally(1000, (index) => send({ index }, { secret: 'wrong' }))).toEqual({
    '401 rejected': 1000,
  });
  const outcomes = await outcomesOf(node, 'busy');
  expect(outcomes.filter((outcome) => outcome === 'rejected')).toHaveLength(TRIGGER_LIMITS.loggedRejections);
  expect(outcomes[0]).toBe('ran');
  await node.restart();
  expect(await send(pullRequest('Changed'), { id: 'first' })).toBe('202 duplicate');
  expect(await send(pullRequest('First'))).toBe('202 duplicate');
  expect(await send(pullRequest('Second'))).toBe('202 accepted');
  expect(await notesOf(node, 'busy')).toEqual(['First', 'Second']);
});
