import { expect, test } from 'vitest';
import { redactJson } from '../../src/policy/redact-json.ts';

test('redacting the keys of an output loses no entry', () => {
  expect(redactJson({ 'ann@example.org': 90, 'ben@example.org': 30 }, 'redacted')).toEqual({
    '[redacted]': 90,
    '[redacted] (2)': 30,
  });
});
