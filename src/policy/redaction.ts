import type { TextView } from '../protocol/terms.ts';
import { findCodes } from './redaction/codes.ts';
import { findContacts } from './redaction/contacts.ts';
import { findDoubts } from './redaction/doubtful.ts';
import { kindOf } from './redaction/kinds.ts';
import { type Cue, cuesIn } from './redaction/lexicon.ts';
import { findAnswers, findLogins, findUnlabelled } from './redaction/logins.ts';
import { findNumbers } from './redaction/numbers.ts';
import { findPasswords } from './redaction/passwords.ts';
import { findRecoveryPhrases } from './redaction/recovery.ts';
import { PLACEHOLDER, type SensitiveSpan } from './redaction/span.ts';
import { statementsIn } from './redaction/statements.ts';
import { findTableSecrets } from './redaction/tables.ts';
import { findTokens } from './redaction/tokens.ts';

export { PLACEHOLDER, type SensitiveSpan };

const FINDERS = [
  findTokens,
  findPasswords,
  findRecoveryPhrases,
  findNumbers,
  findTableSecrets,
  findUnlabelled,
  findInStatements,
  findContacts,
];
const STRICTNESS = { contact: 0, code: 1, secret: 2 };
const MAXIMUM_PASSES = 6;

/** Where the text holds secrets and contact details: sorted, and not overlapping. */
export function findSensitive(text: string): SensitiveSpan[] {
  const plain = withPlainPunctuation(text);
  const cues = cuesIn(plain);
  const found = FINDERS.flatMap((find) => [...find(plain, cues)]).sort((a, b) => a.start - b.start);
  const merged: SensitiveSpan[] = [];
  for (const span of found) {
    if (span.end <= span.start || text.slice(span.start, span.end) === PLACEHOLDER) continue;
    if (span.kind !== 'contact') span.kind = kindOf(plain, span);
    const last = merged.at(-1);
    if (!last || span.start >= last.end) {
      merged.push(span);
      continue;
    }
    last.end = Math.max(last.end, span.end);
    if (STRICTNESS[span.kind] > STRICTNESS[last.kind])
      Object.assign(last, { kind: span.kind, label: span.label });
  }
  return merged;
}

function* findInStatements(text: string, cues: Cue[]): Generator<SensitiveSpan> {
  for (const statement of statementsIn(text, cues))
    for (const find of [findCodes, findLogins, findAnswers]) yield* find(statement);
}

/** Places that are not removed but might be secrets, for the owner to look over: sorted, and not overlapping. */
export function findDoubtful(text: string): SensitiveSpan[] {
  const removed = findSensitive(text);
  const plain = withPlainPunctuation(text);
  let next = 0;
  return [...findDoubts(plain, cuesIn(plain))].filter(({ start, end }) => {
    while ((removed[next]?.end ?? Infinity) <= start) next++;
    return end <= (removed[next]?.start ?? Infinity);
  });
}

/** Whether a reader with that view gets the placeholder instead of the span. */
export function isRemoved({ kind }: Pick<SensitiveSpan, 'kind'>, view: TextView): boolean {
  if (view === 'open') return kind === 'secret';
  return view === 'redacted' || (view === 'contacts' && kind !== 'contact');
}

/** The text as that view may see it, but for the `cleared` values. Redacting the result again changes nothing. */
export function redact(text: string, view: TextView, cleared: readonly string[] = []): string {
  if (view === 'owner') return text;
  // Removing one span can bring a label next to another value, so repeat until nothing is found.
  let current = text;
  for (let pass = 0; pass < MAXIMUM_PASSES; pass++) {
    const spans = findSensitive(current).filter(
      (span) =>
        isRemoved(span, view) &&
        !cleared.some((value) => value.includes(current.slice(span.start, span.end))),
    );
    if (spans.length === 0) return current;
    const kept = spans.map((span, index) => current.slice(spans[index - 1]?.end ?? 0, span.start));
    current = [...kept, current.slice(spans.at(-1)?.end)].join(PLACEHOLDER);
  }
  // Only text made to do so keeps changing, and none of it is let out.
  return PLACEHOLDER;
}

/** Swaps typographic and full-width characters for ASCII, one for one, so that offsets still hold. */
function withPlainPunctuation(text: string): string {
  return text
    .replace(/[\u00a0\u2000-\u200b\u202f\u2060\u3000\ufeff\r]/g, ' ')
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/[“”„«»「」]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/[\uff01-\uff5e]/g, (character) => character.normalize('NFKC'));
}

/** For what is stored or sent on the asker's side: every text in the value, without a key that was pasted into it. */
export function withoutSecrets<Value>(value: Value): Value {
  if (typeof value === 'string') return redact(value, 'contacts') as Value;
  if (Array.isArray(value)) return value.map(withoutSecrets) as Value;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, withoutSecrets(each)])) as Value;
}
