import type { TextView } from '../protocol/terms.ts';
import type { PassageText } from '../text/passage.ts';
import { findCodes } from './redaction/codes.ts';
import { findContacts } from './redaction/contacts.ts';
import { type Cue, is, cuesIn, type Role } from './redaction/lexicon.ts';
import {
  isPasswordShaped,
  isStrongPassword,
  WORD,
  findAnswers,
  findLogins,
  findUnlabelled,
} from './redaction/logins.ts';
import { findNumbers } from './redaction/numbers.ts';
import { findPasswords, findRecoveryPhrases } from './redaction/passwords.ts';
import { TOPICS, addsNothing, statementsIn } from './redaction/prose.ts';
import { matchesOf, secret, type SensitiveSpan, PLACEHOLDER } from './redaction/span.ts';
import { findTableSecrets } from './redaction/tables.ts';
import { findTokens } from './redaction/tokens.ts';

const NUMBER = /^(?!(?:19|20)\d\d$|\d{4}-\d\d(?:-\d\d)?$|\d+-\d+$)[A-Z]{0,2}\d[\d-]{3,17}[A-Z#]?$/;
/** A word and a few digits, as people make up passwords. */
const HOMEMADE = /^\p{L}{5,20}\d{2,4}[!?#]?$/u;
const REACH = 60;

/** Values near a word for something secret, and words that look like passwords. */
function* findDoubts(text: string, cues: Cue[]): Generator<SensitiveSpan> {
  const hints = cues.filter((cue) => is(cue, 'field', ...TOPICS));
  let next = 0;
  for (const { 0: word, index } of matchesOf(WORD, text)) {
    if (!/\d/.test(word) || /[$€£¥:]/.test(text[index - 1] ?? '')) continue;
    while ((hints[next]?.end ?? Infinity) < index - REACH) next++;
    const isNearHint = (hints[next]?.start ?? Infinity) < index + word.length + REACH / 2;
    const isShaped = isPasswordShaped(word);
    const isDoubtful = isNearHint
      ? isShaped || NUMBER.test(word)
      : isStrongPassword(word) || (isShaped && HOMEMADE.test(word));
    if (isDoubtful) yield secret(index, word.length, isShaped ? 'possible password' : 'possible code');
  }
}

const HOUSE: Role[] = ['lock', 'door', 'wifi'];
const OWNER: Role[] = ['safe', 'personal', 'login', 'identity'];
const SENTENCE_END = /[.!?] |[。\n]/;
const CLAUSE_END = /[,;、]| (?:and|but|und|et|y|e) /;
const CONTEXT = 200;

/** A code or password is a guest's only where the words around it say so, and name nothing of the owner's alone. */
function kindOf(text: string, { start, end, label }: SensitiveSpan): 'code' | 'secret' {
  const value = text.slice(start, end);
  if ((label !== 'code' && label !== 'password') || value.includes('\n')) return 'secret';
  const above = text.slice(Math.max(0, start - CONTEXT), start);
  const before = above.split(SENTENCE_END).at(-1) ?? '';
  const [after = ''] = text.slice(end, end + CONTEXT).split(SENTENCE_END, 1);
  const [clauseAfter = ''] = after.split(CLAUSE_END, 1);
  // Where a sentence gives several codes, the words about the others don't count.
  const own = `${before.replace(/^.*\d{3}#?(?:[,;、]| and )/, '')} ${value} ${/\d{3}/.test(after) ? clauseAfter : after}`;
  if (cuesIn(own).some((cue) => is(cue, ...OWNER))) return 'secret';

  const clause = before.split(CLAUSE_END).at(-1) ?? '';
  // "Gym" and "building" may as well be the names of sites.
  const isHouse = (cue: Cue): boolean =>
    is(cue, ...HOUSE) && (/^[\dA-Z#* .-]+$/.test(value) || !is(cue, 'door'));
  if (cuesIn(clause).some(isHouse)) return 'code';
  if (!addsNothing(clause)) return 'secret';
  if (cuesIn(clauseAfter).some(isHouse)) return 'code';
  // A bare "Password:" or "the code is" belongs to what its section, or the sentence, has spoken of.
  const section = above.split(/\n(?=#)/).at(-1) ?? '';
  const lines = section.split('\n').filter((line) => line.trim() !== '');
  const subjects = cuesIn(lines.slice(-3).join('\n'));
  return subjects.some(isHouse) && !subjects.some((cue) => is(cue, ...OWNER)) ? 'code' : 'secret';
}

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

/**
 * The contacts and codes in a passage of an open document. Only the words around a code tell it from a secret,
 * and a reply, a model or a tool may give it without them, so the exit gate is told the values.
 */
export function clearedIn({ title, headings, sentences }: PassageText): string[] {
  const lines = sentences.map(
    ({ text, linked, at, block }) => (at === block ? '\n' : ' ') + (linked ?? text),
  );
  const text = [title, ...headings].map((heading) => `# ${heading}`).join('\n') + lines.join('');
  return findSensitive(text)
    .filter((span) => !isRemoved(span, 'open'))
    .map(({ start, end }) => text.slice(start, end));
}
