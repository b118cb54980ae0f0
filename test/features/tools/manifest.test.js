import { expect, test } from 'vitest';
import { manifest } from '../../../src/protocol/tools.ts';
import { draftOf } from './support.js';

const faultsOf = (schemas) =>
  manifest.safeParse(draftOf('a', '', schemas).manifest).error?.issues.map(({ path }) => path.join('.'));

test.each([
  [{ input: { minProperties: 'n/a' } }, 'input.minProperties'],
  [{ input: { properties: { topic: { required: true } } } }, 'input.properties.topic.required'],
  [{ output: { anyOf: [true, { type: 'text' }] } }, 'output.anyOf.1.type'],
  [{ output: { items: { pattern: '(' } } }, 'output.items.pattern'],
])('the manifest %j is refused at its keyword', (schemas, path) => expect(faultsOf(schemas)).toEqual([path]));

test('a field may be named as a keyword is, and unknown keywords are left alone', () => {
  const input = {
    properties: { minimum: { type: ['string', 'null'] } },
    additionalProperties: false,
    'x-note': 1,
  };
  expect(faultsOf({ input })).toBeUndefined();
});
