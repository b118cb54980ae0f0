import { afterEach, expect, test, vi } from 'vitest';
import { nameForPeer } from '../../src/features/peers/bonds.ts';
import { Challenges, solve } from '../../src/identity/work.ts';

const pair = { from: 'b'.repeat(32), to: 'c'.repeat(32) };
afterEach(() => vi.useRealTimers());

test('work counts once, at its difficulty, for ten minutes', async () => {
  const challenges = new Challenges();
  const solved = () => solve(pair, { challenge: challenges.issue(pair), bits: 8 });
  const [first, second] = [await solved(), await solved()];
  expect([32, 8, 8].map((bits) => challenges.spend(pair, first, bits))).toEqual([false, true, false]);
  vi.setSystemTime(Date.now() + 600_001);
  expect(challenges.spend(pair, second, 8)).toBe(false);
});

test('a knocker refuses too much work', async () => {
  await expect(solve(pair, { challenge: '', bits: 25 })).rejects.toMatchObject({ code: 'busy' });
});

test.each(['ALICE', 'Alíce', 'аlісе', 'AIice', 'a.lice', 'ΑLΙCΕ', 'Ѕelf', '0wner', 'alҽx'])(
  '%s cannot pass for another name',
  (claimed) => {
    expect(nameForPeer(claimed, pair.from, ['alice'])).toBe(`${claimed}-bbbbbb`);
  },
);

test.each(['Alicia', 'Борис', '美咲', 'Борис Smith', 'Ken太郎', 'Keʻala'])('%s keeps its name', (claimed) => {
  expect(nameForPeer(claimed, pair.from, ['alice', '太郎'])).toBe(claimed);
});
