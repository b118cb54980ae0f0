import { afterAll, beforeAll, expect, test } from 'vitest';
import { TestNode } from '../../support/node.js';

let alice;
beforeAll(async () => {
  alice = await TestNode.start({
    files: {
      'house/guide.md':
        'The bins go out on Monday.\n\nTo disarm the alarm type 5566.\n\nTry bluebird24 first.',
      'house/diary.md': '---\nprivate: true\n---\nThe safe code is 4821.',
    },
  });
});
afterAll(() => alice.remove());

test('a label that shares lists what is removed and what might be a secret, of shared notes only', async () => {
  expect((await alice.cli(['label', 'house', 'friends', '--json'])).json).toMatchObject({
    removed: [{ path: 'house/guide.md', line: 3, text: 'To disarm the alarm type [redacted].' }],
    doubtful: [{ path: 'house/guide.md', line: 5, text: 'Try bluebird24 first.' }],
    unexamined: 0,
  });
  const { stdout } = await alice.cli(['vault', 'removed', 'house']);
  expect(stdout).toMatch(/house\/guide.md:3 +To disarm the alarm type \[redacted\]\./);
  expect((await alice.cli(['label', 'house', 'private', '--json'])).json).not.toHaveProperty('removed');
});

test('an agent is not shown those lines', async () => {
  const agent = await alice.connectAsAgent();
  await expect(agent.call('vault.removed', { path: '.' })).rejects.toMatchObject({ code: 'owner-only' });
  expect(await alice.call('vault.removed', { path: '.' })).toHaveProperty('removed');
});
