import { expect, test } from 'vitest';
import { tell } from '../../../src/features/review/sentences.ts';
import { METHODS } from '../../../src/protocol/catalog/catalog.ts';
import { INTENTS } from '../../../src/protocol/wire.ts';
import { openStore } from '../../../src/store/store.ts';

const store = openStore(':memory:');

const sampleFor = ({ input }) =>
  Object.fromEntries(Object.keys(input.shape).map((key) => [key, key === 'kind' ? 'read' : 'x']));

function told(entry) {
  store.audit.append({ kind: 'act', actor: 'owner', decision: 'allow', ...entry });
  return tell(store, store.audit.find({}).at(-1));
}

test('every call of the catalog has a sentence, also when its input could not be read', () => {
  for (const [intent, method] of METHODS) {
    const made = told({ intent, asked: sampleFor(method) });
    const refused = told({ intent, actor: 'agent', decision: 'deny', error: 'invalid-input', asked: {} });
    expect(made.sentence).toMatch(/^You chose to [a-z].*\.$/);
    expect(refused.sentence).toMatch(/^An agent tried to [a-z].*, but could not\./);
    expect(made.sentence + refused.sentence, intent).not.toContain('undefined');
  }
});

test('every message has a sentence without its name in the protocol', () => {
  const body = { question: 'Why?', path: 'a.md', tool: 'sum' };
  for (const intent of Object.keys(INTENTS).filter((name) => name !== 'reply')) {
    const { sentence } = told({ kind: 'sent', intent, peer: 'a'.repeat(32), left: body });
    expect(sentence).not.toMatch(new RegExp(`${intent}|something|undefined`));
  }
});

test.each([
  [
    {
      kind: 'served',
      intent: 'file.read',
      decision: 'deny',
      responseType: 'not-found',
      asked: { path: 'a.md' },
    },
    'nothing found',
    'the reply was that nothing was found',
  ],
  [
    { kind: 'served', actor: 'stranger', intent: 'unread', decision: 'deny', error: 'replay' },
    'failed',
    'A stranger sent a message, and was turned away. This envelope was received before.',
  ],
  [
    { kind: 'received', intent: 'summary.read', decision: 'deny', error: 'timeout' },
    'failed',
    'No usable reply came',
  ],
  [
    { kind: 'flood', actor: 'stranger', intent: 'unread', count: 7, error: 'busy' },
    'refused',
    '7 more from strangers',
  ],
  [
    { kind: 'served', intent: 'webhook', responseType: 'no-match', asked: { trigger: 'news' } },
    'done',
    'the trigger news, and it matched no filter',
  ],
  [
    { actor: 'node', intent: 'card.close', decision: 'deny', rule: 'card:1', responseType: 'expired' },
    'expired',
    'expired, and nothing was done',
  ],
  [
    { actor: 'node', intent: 'label.follow', resources: ['a.md', 'b.md'] },
    'done',
    'a.md followed its content to b.md',
  ],
])('%j is told by what came of it', (entry, outcome, words) => {
  expect(told(entry)).toEqual({ outcome, sentence: expect.stringContaining(words) });
});
