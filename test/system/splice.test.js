import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { passOn } from '../../src/system/streams.ts';

test('everything is passed on, and a receiver that has already hung up closes the sender', async () => {
  const open = new PassThrough();
  passOn(new PassThrough().end('all of it'), open);
  expect(await text(open)).toBe('all of it');

  const sender = new PassThrough();
  passOn(sender, new PassThrough().destroy());
  await vi.waitFor(() => expect(sender.destroyed).toBe(true));
});
