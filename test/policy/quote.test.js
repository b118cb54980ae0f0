import { expect, test } from 'vitest';
import { withQuote } from '../../src/policy/quote.ts';

const ROAST = 'Turn the bird now and then and baste it with its juices, until it reads 160°F.';
const LOAN = 'Alice lent Bob the gluten-free cookbook from the top shelf.';

test.each([
  [LOAN, 'THE TOP SHELF! ✅', 'the top shelf'],
  [LOAN, 'free cookbook', 'gluten-free cookbook'],
  [ROAST, '160', 'until it reads 160°F'],
  ['Cover the dough with a damp cloth and put it aside, for 2 to 3 hours.', '3 hours', 'for 2 to 3 hours'],
  ['Der Schlüssel für den Keller liegt beim Bäcker.', 'beim Backer', 'beim Bäcker'],
  ['把鸡肉放进锅里，加入生姜和料酒，小火炖二十分钟。', '生姜', '生姜'],
  ['把鸡肉放进锅里，加入生姜和料酒，小火炖二十分钟。', '分钟', '小火炖二十分钟'],
])('a quote from "%s" leads in the note\'s own spelling: %s', (extract, written, quote) => {
  expect(withQuote(extract, written)).toEqual({ answer: `${quote}\n\n${extract}`, byModel: true });
});

test.each([
  ['uncited', ROAST, '195°F'],
  ['uncited', ROAST, '160°C'],
  ['uncited', ROAST, '16'],
  ['uncited', ROAST, 'Yes'],
  ['uncited', ROAST, '👍'],
  ['uncited', LOAN, 'Bob lent Alice'],
  ['uncited', LOAN, 'Carol'],
  ['uncited', 'Chicken 165°F, beef 145°F.', 'Chicken 145°F'],
  ['uncited', '加入生姜和料酒。', '可以'],
  ['negation', 'Allergies › Never give:\n- Sesame', 'give sesame'],
  ['negation', 'Please don’t feed the cat after dark.', 'feed the cat'],
  ['negation', 'Bills:\n- [ ] Rent paid', 'Rent paid'],
  ['negation', 'Hunde sind im Garten nicht erlaubt.', 'erlaubt'],
  ['negation', 'Собак нельзя кормить шоколадом.', 'кормить шоколадом'],
  ['negation', '不要放：\n- 花生', '花生'],
  ['negation', '犬にチョコレートを与えないでください。', 'チョコレート'],
  ['no-room', `${'The keeper counts them. '.repeat(16)}Moths fly late.`, 'Moths fly late'],
])('%s: "%s" leaves alone when the model says "%s"', (fallback, extract, written) => {
  expect(withQuote(extract, written)).toEqual({ answer: extract, fallback });
});

test.each([
  [LOAN, LOAN],
  ['Ferry › Summer:\n- At noon\n[…]\nWinter:\n- At dusk', 'At noon'],
  ['No nuts go into the cake for the school fair.', 'No'],
  ['Never give:\n- Sesame', 'Never give sesame.'],
])('"%s" is not repeated, nor cut from its context: %s', (extract, written) => {
  expect(withQuote(extract, written)).toEqual({ answer: extract, byModel: true });
});
