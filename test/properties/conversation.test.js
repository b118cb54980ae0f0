import { expect, test } from 'vitest';
import { createActor } from 'xstate';
import { conversationMachine } from '../../src/machines/conversation.ts';

test("an attempt's id stays taken after its machine has ended, until it is closed", () => {
  const conversation = createActor(conversationMachine).start();
  const attempt = () => conversation.getSnapshot().children['attempt-0'];
  conversation.send({ type: 'OPENED', attempt: 'attempt-0' });
  attempt().send({ type: 'FAILED' });
  expect(attempt().getSnapshot().status).toBe('done');
  conversation.send({ type: 'CLOSED', attempt: 'attempt-0' });
  expect(attempt()).toBeUndefined();
  conversation.send({ type: 'OPENED', attempt: 'attempt-0' });
  expect(attempt().getSnapshot().value).toBe('deciding');
});
