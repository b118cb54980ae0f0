import { ACCOUNT, CODE, PASSWORD } from './labels.ts';
import { matchesOf, secret, type SensitiveSpan } from './span.ts';

const HINT = new RegExp(`${PASSWORD}|${CODE}|${ACCOUNT}`, 'i');
const VALUE = /(?<![\w/.:#=-])(?:\d{4,8}|[a-z]{4,20}\d{2,6}[!?#*]?)(?![\w/:-]|\.\w)/gi;

/** Values that stand near a word for a secret. */
export function* findDoubts(text: string): Generator<SensitiveSpan> {
  for (const { 0: value, index } of matchesOf(VALUE, text))
    if (HINT.test(text.slice(Math.max(0, index - 60), index + 60)))
      yield secret(index, value.length, 'possible secret');
}
