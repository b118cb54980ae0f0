import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonLineInSlices } from '../../src/system/json-in-slices.ts';
import { inSlices, whenThereIsTime } from '../../src/system/slices.ts';
import { SEEDED } from '../policy/arbitraries.js';
import { slowClock } from '../support/slow-clock.js';

test('work that comes together starts in its order, and a long job lets others in', async () => {
  using _clock = slowClock();
  const done = [];
  const note = (name) => done.push(name);
  await Promise.all([
    inSlices(['long 1', 'long 2', 'long 3'], note),
    ...['a', 'b'].map((name) => whenThereIsTime(() => note(name))),
    new Promise(setImmediate).then(() => note('other')),
  ]);
  expect(done).toEqual(['other', 'long 1', 'a', 'b', 'long 2', 'long 3']);
});

test('a value that is written in slices is its JSON', async () => {
  using _clock = slowClock();
  const odd = { left: undefined, list: [undefined, new Date(0)], own: { toJSON: () => '😀' } };
  const property = fc.asyncProperty(fc.jsonValue(), fc.nat(4), async (value, depth) => {
    const parts = await jsonLineInSlices({ value, odd }, depth);
    expect(Buffer.concat(parts).toString()).toBe(`${JSON.stringify({ value, odd })}\n`);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 200 });
});
