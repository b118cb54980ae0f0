export interface SensitiveSpan {
  start: number;
  end: number;
  /** A `code` is what a house guest may be told: for a door, gate, alarm, key box or lock, or the wifi. */
  kind: 'contact' | 'code' | 'secret';
  /** What was found, for the owner's eyes: `password`, `card number` and so on. */
  label: string;
}

/** The same for every span, so that a reader learns neither the kind nor the length of what is gone. */
export const PLACEHOLDER = '[redacted]';

export function secret(start: number, length: number, label: string): SensitiveSpan {
  return { start, end: start + length, kind: 'secret', label };
}

/** The span of a match's `value` group, which must end the match, or else of the whole match. */
export function secretOf(match: RegExpExecArray, label: string): SensitiveSpan {
  const { length } = match.groups?.value ?? match[0];
  return secret(match.index + match[0].length - length, length, label);
}

/** `matchAll` copies its pattern, which costs more than finding that a short text holds no match. */
export function matchesOf(pattern: RegExp, text: string): Iterable<RegExpExecArray> {
  return text.search(pattern) < 0 ? [] : text.matchAll(pattern);
}

/** Runs a sticky pattern at one position. */
export function matchAt(pattern: RegExp, text: string, position: number): RegExpExecArray | null {
  pattern.lastIndex = position;
  return pattern.exec(text);
}

export function digitsOf(text: string): string {
  return text.replace(/\D/g, '');
}

/** Three or more times of day in order, as in `0715 0745 0815`. */
export function isTimetable(run: string): boolean {
  const times = run.split(/[ /-]+/);
  const isNextTime = (time: string, at: number): boolean =>
    /^(?:[01]\d|2[0-3])\.?[0-5]\d$/.test(time) && time > (times[at - 1] ?? '');
  return times.length >= 3 && times.every(isNextTime);
}
