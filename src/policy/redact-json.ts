import type { TextView } from '../protocol/terms.ts';
import { redact } from './redaction.ts';
import { PLACEHOLDER } from './redaction/span.ts';

/** Redacts keys, texts and numbers. A value is also read under its key, which may be all that marks it as a password. */
export function redactJson(value: unknown, view: TextView, label = ''): unknown {
  if (value === null || typeof value === 'boolean') return value;
  if (Array.isArray(value)) return value.map((each) => redactJson(each, view, label));
  if (typeof value === 'object') {
    const entries = new Map<string, unknown>();
    for (const [key, each] of Object.entries(value)) {
      const shown = redact(key, view);
      // Keys that are redacted alike are numbered, or all but the last entry would be lost.
      let free = shown;
      for (let number = entries.size + 1; entries.has(free); number++) free = `${shown} (${number})`;
      entries.set(free, redactJson(each, view, shown));
    }
    return Object.fromEntries(entries);
  }
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const redacted = redact(text, view);
  const labelled = `${label}: ${redacted}`;
  if (redact(labelled, view) !== labelled) return PLACEHOLDER;
  return redacted === text ? value : redacted;
}
