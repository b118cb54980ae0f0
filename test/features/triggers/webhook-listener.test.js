import { afterAll, expect, test } from 'vitest';
import { TestNode } from '../../support/node.js';

let node;
afterAll(() => node?.remove());

test('up --webhooks opens the listener, whose port outlasts a restart, until it is turned off', async () => {
  node = await TestNode.create();
  const started = await node.cli(['up', '--detach', '--webhooks', '127.0.0.1:0', '--json']);
  await node.cli(['down']);
  const { webhookUrl } = started.json;
  expect(webhookUrl).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect((await node.up()).status.webhookUrl).toBe(webhookUrl);

  const post = () => fetch(`${webhookUrl}/nothing`, { method: 'POST', body: '{}' });
  expect([401, 404]).toContain((await post()).status);
  const set = (value) => node.call('config.set', { key: 'webhooks.listen', value });
  await expect(set('8787')).rejects.toMatchObject({ code: 'invalid-input' });
  await set('');
  expect((await node.call('status')).webhookUrl).toBeNull();
  await expect(post()).rejects.toThrow('fetch failed');
});
