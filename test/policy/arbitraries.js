import * as fc from 'fast-check';
import { LEVELS, OPERATIONS, SENSITIVITIES } from '../../src/protocol/terms.ts';

export const SEEDED = { seed: 20_261_231, numRuns: 2000 };
export const NOW = 1000;

const RULE_IDS = ['r0', 'r1', 'r2', 'r3', 'r4', 'r5'];

export const documentPath = fc.constantFrom('a.md', 'work/a.md', 'work/plans/b.md', 'workshop/c.md');
export const place = fc.oneof(documentPath, fc.constantFrom('.', 'work', 'work/plans', 'workshop'));
export const sensitivity = fc.constantFrom(...SENSITIVITIES);

export const query = fc.record({
  asker: fc.record({
    id: fc.constantFrom('bob', 'eve'),
    level: fc.constantFrom(...LEVELS),
    ceiling: fc.option(sensitivity, { freq: 2 }),
  }),
  operation: fc.constantFrom(...OPERATIONS),
  document: fc.option(fc.record({ path: documentPath, sensitivity }), { nil: undefined }),
  now: fc.constant(NOW),
});

export const rules = fc
  .array(
    fc.record({
      effect: fc.constantFrom('allow', 'ask', 'deny'),
      kind: fc.constantFrom(...OPERATIONS, 'read', 'read', 'read', 'budget'),
      pattern: place,
      subject: fc.constantFrom(null, null, 'bob', 'eve', 'agent'),
      expires: fc.constantFrom(null, null, NOW, NOW + 1),
      overrides: fc.subarray(RULE_IDS),
    }),
    { maxLength: RULE_IDS.length, size: 'max' },
  )
  .map((drafts) => drafts.map((draft, index) => ({ ...draft, id: RULE_IDS[index] })));
