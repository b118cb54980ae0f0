// A second evaluator, as slow and literal as the design's three steps. It shares no code with the engine.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { decide } from '../../src/policy/bond-engine.ts';
import { query, rules, SEEDED } from './arbitraries.js';

const ASK = 'approval-required';
const COLUMNS = ['blocked', 'stranger', 'friend', 'trusted', 'device'];
const CEILINGS = [null, null, 'friends', 'trusted', 'trusted'];
const DEFAULTS = {
  'bond.request': ['deny', 'challenge', 'deny', 'deny', 'deny'],
  'metadata.read': ['deny', 'deny', 'allow', 'allow', 'allow'],
  'summary.read': ['deny', 'deny', 'allow', 'allow', 'allow'],
  'snippet.read': ['deny', 'deny', ASK, ASK, 'allow'],
  'task.submit': ['deny', 'deny', ASK, ASK, 'allow'],
  'file.read': ['deny', 'deny', ASK, ASK, ASK],
  'owner.ask': ['deny', 'deny', ASK, ASK, ASK],
  'state.sync': ['deny', 'deny', 'deny', 'deny', 'allow'],
};
const SEES = {
  public: ['public'],
  friends: ['public', 'friends'],
  trusted: ['public', 'friends', 'trusted'],
  private: ['public', 'friends', 'trusted', 'private'],
};
const READS = ['metadata.read', 'summary.read', 'snippet.read', 'file.read'];

function applies(rule, { asker, operation, document, now }) {
  const parts = document?.path.split('/') ?? [];
  const places = ['.', ...parts.map((_part, index) => parts.slice(0, index + 1).join('/'))];
  if (rule.expires !== null && now >= rule.expires) return false;
  if (![null, asker.id].includes(rule.subject)) return false;
  return places.includes(rule.pattern) && (rule.kind === 'read' ? READS : [rule.kind]).includes(operation);
}

function naiveVerdict(asked, given) {
  const { asker, operation, document } = asked;
  const column = COLUMNS.indexOf(asker.level);
  const ceiling = CEILINGS[column] && (asker.ceiling ?? CEILINGS[column]);
  if (asker.level === 'blocked') return 'deny';
  if (document && !SEES[ceiling]?.includes(document.sensitivity)) return 'deny';
  if (operation === 'state.sync' && asker.level !== 'device') return 'deny';

  const having = (effect) => given.filter((rule) => rule.effect === effect && applies(rule, asked));
  if (having('deny').length > 0) return 'deny';
  // No rule stands in for a bond, or spares a stranger the challenge.
  if (asker.level === 'stranger') return DEFAULTS[operation][column];
  for (const ask of having('ask'))
    if (!having('allow').some((allow) => allow.overrides.includes(ask.id))) return ASK;
  if (having('allow').length > 0) return ['file.read', 'owner.ask'].includes(operation) ? ASK : 'allow';
  return DEFAULTS[operation][column];
}

test('the Bond Engine agrees with a naive evaluator', async () => {
  const seen = new Set();
  const agrees = fc.property(query, rules, (asked, given) => {
    const verdict = naiveVerdict(asked, given);
    seen.add(verdict);
    expect(decide(asked, given).verdict).toBe(verdict);
  });
  await fc.assert(agrees, { ...SEEDED, numRuns: 10_000 });
  expect(seen).toEqual(new Set(['allow', 'deny', 'challenge', ASK]));
});

test('they agree where many rules meet on one request', async () => {
  const agrees = fc.property(query, rules, (asked, drafts) => {
    const given = drafts.map((rule) => ({ ...rule, kind: asked.operation, pattern: '.' }));
    expect(decide(asked, given).verdict).toBe(naiveVerdict(asked, given));
  });
  await fc.assert(agrees, SEEDED);
});
