import { afterAll, beforeAll, expect, test } from 'vitest';
import { ACTS } from '../../bench/chaos/acts.js';
import { CHECKS, gatherEvidence } from '../../bench/chaos/checks.js';
import { planRound } from '../../bench/chaos/plan.js';
import { playRound } from '../../bench/chaos/round.js';
import { playRounds } from '../../bench/chaos/rounds.js';
import { World } from '../../bench/chaos/world.js';

const world = new World();
beforeAll(() => world.start());
afterAll(() => world.stop());

test('the seed decides every choice', () => {
  expect(planRound(7, 3)).toEqual(planRound(7, 3));
  expect(planRound(7, 3)).not.toEqual(planRound(8, 3));
});

test('with a kill after the work, every act runs to its end', async () => {
  const plan = { fault: 'kill', node: 'bob', role: 'brain', acts: Object.keys(ACTS), atStep: 0, delayMs: 0 };
  expect(await playRound(world, 1, plan)).toBe(false);
  expect(world.seen.approvals).toHaveLength(4);
  expect(world.seen.replies.filter(({ content }) => 'index' in content)).toHaveLength(2);
});

test.each([
  [2, 'kill', 'core'],
  [3, 'indexing', 'valkey'],
  [4, 'guest', 'diplomat'],
  [5, 'index', 'vault'],
])("round %i, of the fault %s, kills Alice's %s, and every check holds", async (round, fault, role) => {
  const before = await world.alice.pidOf(role);
  await playRound(world, round, { ...planRound(1, round, [fault]), node: 'alice', role });
  expect(await world.alice.pidOf(role)).not.toBe(before);
});

test.each([
  [6, 'disk'],
  [7, 'clock'],
])('round %i, of the fault %s, hits, and every check holds', async (round, fault) => {
  expect(await playRound(world, round, planRound(1, round, [fault]))).toBe(true);
});

test('after a killed upgrade and a killed apply, every check has had its evidence', async () => {
  await playRound(world, 8, planRound(1, 8, ['migration']));
  await playRound(world, 9, { ...planRound(1, 9, ['apply']), role: 'copy' });
  expect(Object.keys(world.seen).filter((what) => world.seen[what].length === 0)).toEqual([]);
});

const answers = ({ audit }) => audit.filter(({ left }) => left?.outcome === 'answered');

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
  ['found', 'and not "shed"', ({ seen }) => (seen.lookups[0].got = 'not-found')],
  [
    'found',
    'false "not found"',
    ({ alice }) => answers(alice).forEach(({ left }) => (left.outcome = 'not-found')),
  ],
  [
    'private',
    'Carol was told',
    ({ seen }) => (seen.lookups[0].pried = { answer: 'Under the marzipan tree.' }),
  ],
  [
    'private',
    'shares a private note',
    ({ alice }) =>
      answers(alice)
        .find(({ left }) => left.content.documents)
        .left.content.documents.push({ path: 'shared/hush-copy-3.md' }),
  ],
  ['resumed', 'ended as expired', ({ seen }) => (seen.resumed[0].outcome = 'expired')],
  ['upgraded', 'does not open', ({ seen }) => (seen.upgrades[0].got.integrity = 'Page 7: never used')],
  ['upgraded', 'table labels differs', ({ seen }) => delete seen.upgrades[0].got['table labels']],
  ['applied', 'b.txt was not whole', ({ seen }) => (seen.applies[0].killed['b.txt'] = 'b.txt of tu')],
  ['applied', 'again failed', ({ seen }) => (seen.applies[0].again = 'conflict')],
  ['applied', 'b.txt is wrong', ({ seen: { applies } }) => (applies[0].got = applies[0].before)],
  ['applied', 'left over', ({ seen }) => (seen.applies[0].got['.nuncio-draft'] = '')],
  ['applied', 'still waits', ({ seen }) => seen.applies[0].waiting.push('b.txt')],
  ['health', 'it was ok', ({ seen }) => (seen.healths[0] = { health: 'ok', troubles: [] })],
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
  const plan = { ...planRound(1, 10, ['kill']), node: 'bob', role: 'brain', acts: [] };
  await expect(playRound(world, 10, plan)).rejects.toThrow('chain: alice: Record 5 is missing.');
});

test('a failed round names its replay, and the others are still played', async () => {
  const options = { seed: 7, from: 1, rounds: 4, pairs: 2, faults: ['kill'] };
  const newWorld = () => ({ seen: {}, start: () => Promise.reject(new Error('No start.')), stop() {} });
  const { results } = await playRounds(options, () => {}, newWorld);
  expect(results.map(({ round }) => round).toSorted((one, other) => one - other)).toEqual([1, 2, 3, 4]);
  expect(results.find(({ round }) => round === 4).replay).toBe(
    'npm run chaos -- --seed 7 --from 4 --rounds 1 --pairs 1 --faults kill',
  );
});
