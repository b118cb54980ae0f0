import { afterEach, expect, test, vi } from 'vitest';
import { callTool } from '../../../src/clients/mcp/main.ts';

const call = async (node, name, input) =>
  (await callTool(node, name, input, new AbortController().signal)).structuredContent;
afterEach(() => vi.useRealTimers());

test.each([
  [undefined, 50],
  [3600, 50],
  [5, 5],
])('a wait of %s seconds lasts %s, and says how to go on', async (timeout, seconds) => {
  const node = vi.fn(async () => ({ outcome: 'pending', request: 'a1' }));
  const { next } = await call(node, 'wait', { request: 'a1', timeout });
  expect(node.mock.calls[0][1]).toEqual({ request: 'a1', timeout: seconds });
  expect(next).toContain('"wait" with {"request":"a1"');
});

test('following a run does too, while it is at work', async () => {
  const node = vi.fn(async () => ({ run: { id: 'r', state: 'working' }, entries: [{ sequence: 7 }] }));
  expect((await call(node, 'runs_follow', { id: 'r', timeout: 300 })).next).toContain('{"id":"r","after":7}');
  expect(node.mock.calls[0][1].timeout).toBe(50);
  node.mockResolvedValue({ run: { id: 'r', state: 'idle' }, entries: [] });
  expect(await call(node, 'runs_follow', { id: 'r' })).not.toHaveProperty('next');
});

test("any other call is answered before Codex's 300 seconds are over", async () => {
  vi.useFakeTimers();
  const silent = (_method, _input, signal) =>
    new Promise((_resolve, reject) => signal.addEventListener('abort', reject));
  const reply = call(silent, 'status', {});
  await vi.advanceTimersByTimeAsync(290_000);
  expect(await reply).toMatchObject({ error: { code: 'timeout' }, next: expect.stringContaining('again') });
});
