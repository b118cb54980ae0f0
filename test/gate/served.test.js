import { expect, test } from 'vitest';
import { errorReply } from '../../src/gate/served.ts';
import { NuncioError } from '../../src/protocol/errors.ts';
import { afterReply } from '../../src/protocol/retrying.ts';

test.each([
  ['not-running', 'queued'],
  ['denied', 'done'],
])("an asker's request that fails with %s is then %s", (code, state) => {
  const request = { message: { intent: 'summary.read' }, state: 'queued', created: Date.now(), attempts: 0 };
  expect(afterReply(request, errorReply(new NuncioError(code)), { firstMs: 1, longestMs: 1 }).state).toBe(
    state,
  );
});
