import { type Cue, cuesIn, is, type Role } from './lexicon.ts';
import { addsNothing } from './prose.ts';
import type { SensitiveSpan } from './span.ts';

const HOUSE: Role[] = ['lock', 'door', 'wifi'];
const OWNER: Role[] = ['safe', 'personal', 'login', 'identity'];
const SENTENCE_END = /[.!?] |[。\n]/;
const CLAUSE_END = /[,;、]| (?:and|but|und|et|y|e) /;
const REACH = 200;

/** A code or password is a guest's only where the words around it say so, and name nothing of the owner's alone. */
export function kindOf(text: string, { start, end, label }: SensitiveSpan): 'code' | 'secret' {
  const value = text.slice(start, end);
  if ((label !== 'code' && label !== 'password') || value.includes('\n')) return 'secret';
  const above = text.slice(Math.max(0, start - REACH), start);
  const before = above.split(SENTENCE_END).at(-1) ?? '';
  const [after = ''] = text.slice(end, end + REACH).split(SENTENCE_END, 1);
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
