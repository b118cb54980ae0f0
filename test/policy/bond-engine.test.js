import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decide } from '../../src/policy/bond-engine.ts';
import { sensitivityOf } from '../../src/policy/labels.ts';
import { LEVELS, SENSITIVITIES } from '../../src/protocol/terms.ts';
import { documentPath, NOW, place, query, rules, SEEDED, sensitivity } from './arbitraries.js';

const OPENNESS = { deny: 0, challenge: 1, 'approval-required': 2, allow: 3 };
const verdictOf = (asked, given = []) => decide(asked, given).verdict;
const rule = (id, effect, more) => ({
  id,
  effect,
  kind: 'read',
  pattern: '.',
  subject: null,
  expires: null,
  overrides: [],
  ...more,
});
const asking = (level, operation, document) => ({
  asker: { id: 'bob', level },
  operation,
  document,
  now: NOW,
});
const holds = (...arbitrariesAndCheck) => fc.assert(fc.property(...arbitrariesAndCheck), SEEDED);

describe('the default table', () => {
  const ASK = 'approval-required';
  test.each([
    ['bond.request', ['deny', 'challenge', 'deny', 'deny', 'deny']],
    ['metadata.read', ['deny', 'deny', 'allow', 'allow', 'allow']],
    ['summary.read', ['deny', 'deny', 'allow', 'allow', 'allow']],
    ['snippet.read', ['deny', 'deny', ASK, ASK, 'allow']],
    ['task.submit', ['deny', 'deny', ASK, ASK, 'allow']],
    ['file.read', ['deny', 'deny', ASK, ASK, ASK]],
    ['state.sync', ['deny', 'deny', 'deny', 'deny', 'allow']],
  ])('%s', (operation, verdicts) => {
    expect(LEVELS.map((level) => verdictOf(asking(level, operation)))).toEqual(verdicts);
  });

  test.each([
    ['stranger', []],
    ['agent', ['public']],
    ['friend', ['public', 'friends']],
    ['trusted', ['public', 'friends', 'trusted']],
    ['device', ['public', 'friends', 'trusted']],
    ['owner', SENSITIVITIES],
  ])('what a %s sees', (level, seen) => {
    const isSeen = (label) =>
      verdictOf(asking(level, 'summary.read', { path: 'a.md', sensitivity: label })) === 'allow';
    expect(SENSITIVITIES.filter(isSeen)).toEqual(seen);
  });
});

describe('laws', () => {
  test('deny by default: whatever the rules, nothing unlabelled is seen and nobody unbonded is served', async () => {
    await holds(query, rules, documentPath, (asked, given, path) => {
      const unlabelled = {
        path,
        sensitivity: sensitivityOf({ owner: new Map(), floors: new Map(), followed: new Map() }, path),
      };
      expect(
        verdictOf({ ...asked, asker: { ...asked.asker, ceiling: null }, document: unlabelled }, given),
      ).toBe('deny');
      expect(verdictOf({ ...asked, asker: { ...asked.asker, level: 'blocked' } }, given)).toBe('deny');
      expect(['deny', 'challenge']).toContain(
        verdictOf({ ...asked, asker: { ...asked.asker, level: 'stranger' } }, given),
      );
    });
  });

  test('deny wins, even over an allow that names it', async () => {
    await holds(query, rules, (asked, given) => {
      const kind = asked.operation;
      expect(
        verdictOf(asked, [
          ...given,
          rule('no', 'deny', { kind }),
          rule('yes', 'allow', { kind, overrides: ['no'] }),
        ]),
      ).toBe('deny');
    });
  });

  test('the order of rules changes neither the verdict nor its explanation', async () => {
    const shuffled = rules.chain((given) =>
      fc.tuple(fc.constant(given), fc.shuffledSubarray(given, { minLength: given.length })),
    );
    await holds(query, shuffled, (asked, [given, reordered]) => {
      expect(decide(asked, reordered)).toEqual(decide(asked, given));
    });
  });

  test('a lower bond never sees more', async () => {
    await holds(query, rules, (asked, given) => {
      fc.pre(asked.operation !== 'bond.request');
      const openness = LEVELS.map(
        (level) => OPENNESS[verdictOf({ ...asked, asker: { ...asked.asker, level } }, given)],
      );
      expect(openness).toEqual(openness.toSorted((one, other) => one - other));
    });
  });

  test('a stricter label never shows more', async () => {
    await holds(query, rules, documentPath, (asked, given, path) => {
      const openness = SENSITIVITIES.map(
        (label) => OPENNESS[verdictOf({ ...asked, document: { path, sensitivity: label } }, given)],
      );
      expect(openness).toEqual(openness.toSorted((one, other) => other - one));
    });
  });

  test('no rule lets a raw file go without approval', async () => {
    await holds(query, rules, (asked, given) => {
      expect(verdictOf({ ...asked, operation: 'file.read' }, given)).not.toBe('allow');
    });
  });

  test("front matter and an agent's label can only tighten", async () => {
    const labels = fc.array(fc.tuple(place, sensitivity)).map((entries) => new Map(entries));
    await holds(labels, labels, documentPath, sensitivity, (owner, floors, path, declared) => {
      const plain = SENSITIVITIES.indexOf(
        sensitivityOf({ owner, floors: new Map(), followed: new Map() }, path),
      );
      expect(
        SENSITIVITIES.indexOf(sensitivityOf({ owner, floors, followed: new Map() }, path, declared)),
      ).toBeGreaterThanOrEqual(plain);
    });
  });
});

describe('rules', () => {
  const plan = asking('friend', 'summary.read', { path: 'work/plan.md', sensitivity: 'friends' });

  test('ask beats allow, unless the allow was given on the card that the ask raised', () => {
    const ask = rule('ask', 'ask');
    expect(decide(plan, [ask, rule('yes', 'allow')])).toEqual({
      verdict: 'approval-required',
      rules: ['ask'],
    });
    expect(decide(plan, [ask, rule('yes', 'allow', { overrides: ['ask'] })])).toEqual({
      verdict: 'allow',
      rules: ['yes'],
    });
    expect(verdictOf(plan, [ask, rule('later', 'ask'), rule('yes', 'allow', { overrides: ['ask'] })])).toBe(
      'approval-required',
    );
  });

  test.each([
    [{ pattern: 'work' }, 'deny'],
    [{ pattern: 'wor' }, 'allow'],
    [{ subject: 'bob' }, 'deny'],
    [{ subject: 'eve' }, 'allow'],
    [{ subject: 'agent' }, 'allow'],
    [{ expires: NOW + 1 }, 'deny'],
    [{ expires: NOW }, 'allow'],
    [{ kind: 'file.read' }, 'allow'],
  ])('a deny with %j comes to %s', (scope, verdict) => {
    expect(verdictOf(plan, [rule('no', 'deny', scope)])).toBe(verdict);
  });

  test('the nearest label counts', () => {
    const labels = {
      owner: new Map([
        ['.', 'friends'],
        ['work', 'private'],
        ['work/open.md', 'public'],
      ]),
      floors: new Map(),
      followed: new Map(),
    };
    expect(
      ['a.md', 'work/b.md', 'work/open.md', 'workshop/c.md'].map((path) => sensitivityOf(labels, path)),
    ).toEqual(['friends', 'private', 'public', 'friends']);
  });
});
