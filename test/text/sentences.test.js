import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitSentences } from '../../src/text/sentences.ts';

const split = (text) => splitSentences(text).map((piece) => piece.text);

test.each([
  [['Dr. J. R. Smith paid 3.50 in the U.S. today.', 'Why?', '"Nobody knows."', 'See No. 4.']],
  [['Er kam am 3. Mai, z. B. mit dem Zug.', 'Das war 1990.', 'Dann ging er.']],
  [['Am 8. Februar zog er ins 19. Stockwerk.', 'Es war kalt.']],
  [['the key is outside.', 'bring a towel.']],
  [['我的猫很胖。', '它不跑！']],
])('splits %j', (sentences) => {
  expect(split(sentences.join(' '))).toEqual(sentences);
});

test('a wrapped line goes on, and a short one stands alone', () => {
  const wrapped = 'This line is long enough to have been wrapped by an editor at\nMonday noon.';
  expect(splitSentences(`${wrapped}\nmilk\neggs`)).toEqual([
    { text: wrapped.replace('\n', ' '), lineOffset: 0 },
    { text: 'milk', lineOffset: 2 },
    { text: 'eggs', lineOffset: 3 },
  ]);
});

test('an overlong sentence is cut at a clause', () => {
  const clauses = [`${'one '.repeat(60)}end;`, `${'two '.repeat(60)}end.`];
  expect(split(clauses.join(' '))).toEqual(clauses);
});

test('no letter is lost, and every piece fits in a summary', async () => {
  const part = fc.constantFrom('word', 'Word', ' ', '. ', ', ', '\n', '𠀀'.repeat(150), 'x'.repeat(333));
  const letters = (text) => text.replace(/\P{L}/gu, '');
  await fc.assert(
    fc.property(fc.array(part, { maxLength: 40, size: 'max' }), (parts) => {
      const pieces = split(parts.join(''));
      expect(letters(pieces.join(''))).toBe(letters(parts.join('')));
      expect(pieces.filter((piece) => piece.length > 400 || !piece.isWellFormed())).toEqual([]);
    }),
    { seed: 1 },
  );
});
