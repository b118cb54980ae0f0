import { PLACEHOLDER } from './redaction/span.ts';

/** Redacts keys, texts and numbers. A value is also read under its key, which may be all that marks it as a password. */
export function redactJson(value: unknown, redact: (text: string) => string, label = ''): unknown {
  if (value === null || typeof value === 'boolean') return value;
  if (Array.isArray(value)) return value.map((each) => redactJson(each, redact, label));
  if (typeof value === 'object') {
    const entries = new Map<string, unknown>();
    for (const [key, each] of Object.entries(value)) {
      const shown = redact(key);
      // Keys that are redacted alike are numbered, or all but the last entry would be lost.
      let free = shown;
      for (let number = entries.size + 1; entries.has(free); number++) free = `${shown} (${number})`;
      entries.set(free, redactJson(each, redact, shown));
    }
    return Object.fromEntries(entries);
  }
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const redacted = redact(text);
  const labelled = `${label}: ${redacted}`;
  if (redact(labelled) !== labelled) return PLACEHOLDER;
  return redacted === text ? value : redacted;
}
