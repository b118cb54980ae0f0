import { expect, test } from 'vitest';
import { redactJson } from '../../src/policy/draft.ts';
import { redact } from '../../src/policy/redaction.ts';

test('redacting the keys of an output loses no entry', () => {
  expect(
    redactJson({ 'ann@example.org': 90, 'ben@example.org': 30 }, (text) => redact(text, 'redacted')),
  ).toEqual({
    '[redacted]': 90,
    '[redacted] (2)': 30,
  });
});
