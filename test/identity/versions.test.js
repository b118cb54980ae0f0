import { expect, test } from 'vitest';
import { parseVerifiedEnvelope, withWhoMustUpgrade } from '../../src/identity/envelope.ts';
import { NuncioError } from '../../src/protocol/errors.ts';

test.each([
  [1, /version 2 .* yours speaks version 1\. You must upgrade/],
  [3, /version 2 .* yours speaks version 3\. Its owner must upgrade/],
])('an asker of version %i is told who must upgrade', (version, message) => {
  expect(() => parseVerifiedEnvelope(Buffer.from(JSON.stringify({ version })))).toThrow(
    expect.objectContaining({ code: 'unsupported-version', message: expect.stringMatching(message) }),
  );
});

test("version 1's refusal gains who must upgrade, and no other error changes", () => {
  const refusal = new NuncioError('unsupported-version', 'This node speaks version 1, not 2.');
  expect(withWhoMustUpgrade(refusal)).toMatchObject({
    code: 'unsupported-version',
    message: expect.stringMatching(/version 1 .* yours speaks version 2\. Its owner must upgrade/),
  });
  const other = new NuncioError('denied', refusal.message);
  expect(withWhoMustUpgrade(other)).toBe(other);
});
