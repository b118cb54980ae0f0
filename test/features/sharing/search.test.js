import { afterAll, beforeAll, expect, test } from 'vitest';
import { TestNode } from '../../support/node.js';

let node;
beforeAll(async () => {
  node = await TestNode.start({
    files: {
      'key.md': '# Key\n\nThe spare key is in the shed.',
      'car.md': 'The car key hangs by the door.',
      'cat.md': 'The cat is fat.',
    },
  });
});
afterAll(() => node?.remove());

test('search lists the best documents first, up to the limit', async () => {
  const { documents } = await node.call('search', { question: 'spare key' });
  expect(documents.map(({ path }) => path)).toEqual(['key.md', 'car.md']);
  const { stdout } = await node.cli(['search', 'spare key', '--limit', '1']);
  expect(stdout).toBe('key.md:3\n  │ The spare key is in the shed.\n');
});

test('an agent may not search', async () => {
  const agent = await node.connectAsAgent();
  await expect(agent.call('search', { question: 'spare key' })).rejects.toMatchObject({ code: 'owner-only' });
});
