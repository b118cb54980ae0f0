import { afterAll, beforeAll, expect, test } from 'vitest';
import { ACTS } from '../../bench/chaos/acts.js';
import { CHECKS, gatherEvidence } from '../../bench/chaos/checks.js';
import { planRound } from '../../bench/chaos/plan.js';
import { playRound } from '../../bench/chaos/round.js';
import { World } from '../../bench/chaos/world.js';

const world = new World();
beforeAll(() => world.start());
afterAll(() => world.stop());

test('the seed decides every choice', () => {
  expect(planRound(7, 3)).toEqual(planRound(7, 3));
  expect(planRound(7, 3)).not.toEqual(planRound(8, 3));
});

test('with a kill after the work, every act runs to its end', async () => {
  const plan = { node: 'bob', role: 'tools', acts: Object.keys(ACTS), killAtStep: 0, killDelayMs: 0 };
  expect(await playRound(world, 1, plan)).toBe(0);
  expect(Object.keys(world.seen).filter((what) => world.seen[what].length === 0)).toEqual([]);
  expect(world.seen.approvals).toHaveLength(4);
  expect(world.seen.replies.filter(({ content }) => 'index' in content)).toHaveLength(2);
});

test.each([
  [2, 'core'],
  [3, 'diplomat'],
  [4, 'valkey'],
])("round %i kills Alice's %s, and every check holds", async (round, role) => {
  const before = await world.alice.pidOf(role);
  await playRound(world, round, { ...planRound(1, round), node: 'alice', role });
  expect(await world.alice.pidOf(role)).not.toBe(before);
});

test.each([
  ['audited', 'no record of reply', ({ alice }) => (alice.audit = [])],
  ['audited', "Bob's record", ({ bob }) => (bob.audit = [])],
  ['kept', 'card', ({ alice }) => (alice.cards = [])],
  ['kept', 'the note of delivery', ({ alice }) => (alice.cards = [])],
  ['kept', 'the approval of', ({ alice }) => alice.cards.forEach((card) => (card.state = 'pending'))],
  ['kept', 'rule', ({ rules }) => rules.splice(0)],
  ['kept', 'request', ({ bob }) => bob.outbox.splice(0)],
  ['once', 'approved', ({ seen }) => seen.approvals.push(seen.approvals[0])],
  ['once', 'added rule', ({ rules }) => rules.push(...rules)],
  ['once', 'ran delivery', ({ alice }) => alice.cards.push(...alice.cards)],
  [
    'once',
    'released',
    ({ alice }) => {
      const roll = structuredClone(alice.audit.find(({ responseType }) => responseType === 'task'));
      roll.left.content.output.roll = 2;
      alice.audit.push(roll);
    },
  ],
  [
    'revoked',
    'served',
    ({ alice }) => {
      const { peer } = alice.audit.find(({ intent }) => intent === 'revoke');
      alice.audit.push({ peer, sequence: Infinity, left: { outcome: 'answered' } });
    },
  ],
])('the check "%s" reports "%s" when the evidence is spoiled', async (name, finding, spoil) => {
  const evidence = structuredClone(await gatherEvidence(world));
  expect(CHECKS[name](evidence)).toEqual([]);
  spoil(evidence);
  expect(CHECKS[name](evidence).join()).toContain(finding);
});

test('a revocation that did not hold is reported', async () => {
  const seen = { ...world.seen, revoked: [world.carol.id] };
  const evidence = await gatherEvidence({ ...world, seen, guests: [world.carol] });
  expect(CHECKS.revoked(evidence)).toEqual([`${world.carol.id} got an answer`]);
});

test('a record cut from the chain fails the round', async () => {
  await world.alice.down();
  world.alice.withStore(({ database }) => database.run('delete from audit where sequence = 5'));
  await world.alice.up();
  const plan = { ...planRound(1, 5), node: 'bob', role: 'tools', acts: [] };
  await expect(playRound(world, 5, plan)).rejects.toThrow('chain: alice: Record 5 is missing.');
});
