import { type Cue, is } from './lexicon.ts';
import { isPasswordShaped, isStrongPassword, WORD } from './logins.ts';
import { matchesOf, secret, type SensitiveSpan } from './span.ts';

const NUMBER = /^(?!(?:19|20)\d\d$|\d{4}-\d\d(?:-\d\d)?$|\d+-\d+$)[A-Z]{0,2}\d[\d-]{3,17}[A-Z#]?$/;
/** A word and a few digits, as people make up passwords. */
const HOMEMADE = /^\p{L}{5,20}\d{2,4}[!?#]?$/u;
const REACH = 60;

/** Values near a word for something secret, and words that look like passwords. */
export function* findDoubts(text: string, cues: Cue[]): Generator<SensitiveSpan> {
  const hints = cues.filter((cue) =>
    is(
      cue,
      'password',
      'field',
      'answer',
      'pin',
      'code',
      'identity',
      'lock',
      'door',
      'safe',
      'wifi',
      'login',
    ),
  );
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
