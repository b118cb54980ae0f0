import type { TextView } from '../protocol/terms.ts';
import { redact } from './redaction.ts';
import { PLACEHOLDER } from './redaction/span.ts';

/** Redacts keys, texts and numbers. A value is also read under its key, which may be all that marks it as a password. */
export function redactJson(value: unknown, view: TextView, label = ''): unknown {
  if (value === null || typeof value === 'boolean') return value;
  if (Array.isArray(value)) return value.map((each) => redactJson(each, view, label));
  if (typeof value === 'object') {
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => {
        const shown = redact(key, view);
        return [shown, redactJson(each, view, shown)];
      }),
    );
  }
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const redacted = redact(text, view);
  const labelled = `${label}: ${redacted}`;
  if (redact(labelled, view) !== labelled) return PLACEHOLDER;
  return redacted === text ? value : redacted;
}
