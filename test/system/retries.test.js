import { setImmediate as turn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Retries } from '../../src/system/retries.ts';

test('hurrying runs a retry that waits, but none that is under way or done', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const retries = new Retries({ debug() {} });
  const attempts = [];
  const hurried = async () => (retries.hurry('greet'), await turn(), attempts.length);
  const finish = (isUnfinished) => (attempts.at(-1)(isUnfinished), turn());
  retries.add('greet', () => new Promise((resolve) => attempts.push(resolve)));
  await turn();
  expect(await hurried()).toBe(1);
  await finish(true);
  expect(attempts).toHaveLength(1);
  expect(await hurried()).toBe(2);
  await finish(false);
  expect(await hurried()).toBe(2);
});
