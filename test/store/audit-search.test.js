import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { keepAwayCounts, summariseAway } from '../../src/features/access/away.ts';
import { BATCH } from '../../src/store/audit.ts';
import { openStore } from '../../src/store/store.ts';

afterEach(() => vi.useRealTimers());

const SERVED = { kind: 'served', actor: 'peer', peer: 'ann', intent: 'summary.read', decision: 'allow' };
const serve = ({ audit }, times) => {
  for (let count = 0; count < times; count += 1) audit.append({ ...SERVED, resources: ['a/b.md'] });
};

const day = fc.integer({ min: 1, max: 9 }).map((number) => `2026-03-0${number}T00:00:00.000Z`);
const path = fc.constantFrom('a', 'a/b', 'a/b/c.md', 'a/bc.md', 'ab/"é" OR.md', '.');
const entry = fc.record({
  actor: fc.constantFrom('peer', 'owner', 'agent', 'agent:one'),
  peer: fc.constantFrom(null, 'ann', 'ben'),
  resources: fc.array(path, { maxLength: 2 }),
});
const spell = fc.record({
  time: day,
  entry,
  times: fc.integer({ min: 1, max: 90 }),
  isIndexed: fc.boolean(),
});
const filter = fc.record(
  {
    actor: fc.constantFrom('agent', 'agent:one'),
    peer: fc.constantFrom('ann', 'cyd'),
    document: path,
    since: day,
    until: day,
    after: fc.nat(200),
    before: fc.nat(600),
  },
  { requiredKeys: [] },
);

const isMatch = (record, { actor, peer, document, since = '', until = '9', after = 0, before = Infinity }) =>
  [undefined, record.actor].includes(actor) &&
  [undefined, record.peer].includes(peer) &&
  (!document || record.resources.some((each) => document === '.' || `${each}/`.startsWith(`${document}/`))) &&
  record.time >= since &&
  record.time < until &&
  record.sequence > after &&
  record.sequence < before;

test('a search finds what reading every record would, however the clock went and whatever is indexed', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const spells = fc.array(spell, { minLength: 3, maxLength: 10 });
  await fc.assert(
    fc.asyncProperty(
      spells,
      fc.array(filter, { minLength: 20 }),
      fc.nat(200),
      async (history, filters, archived) => {
        const { audit, database } = openStore(':memory:');
        for (const { time, entry: given, times, isIndexed } of history) {
          vi.setSystemTime(time);
          for (let count = 0; count < times; count += 1) audit.append({ ...SERVED, ...given });
          if (isIndexed) await audit.tidy();
        }
        const all = database.all('select record from audit').map(({ record }) => JSON.parse(record));
        const through = Math.min(archived, all.length - 1);
        audit.addArchive({ sequence: through, hash: '', signature: '' });
        if (through % 2) await audit.tidy();
        for (const each of filters) {
          const expected = all
            .slice(through)
            .flatMap((record) => (isMatch(record, each) ? record.sequence : []));
          const found = (isBackward) =>
            [...audit.search(each, isBackward)].flatMap((record) => record?.sequence ?? []);
          expect([found(false), found(true)]).toEqual([expected, expected.toReversed()]);
        }
      },
    ),
    { numRuns: 30 },
  );
});

test('once indexed, a search reads no record that does not match', async () => {
  const store = openStore(':memory:');
  serve(store, 2 * BATCH);
  store.audit.append({ ...SERVED, peer: 'ben', resources: ['c.md'] });
  const reads = (each) => [...store.audit.search(each)].length;
  const filters = [{ peer: 'ben' }, { peer: 'ann', document: 'c.md' }, { until: '2000' }];
  expect(filters.map(reads)).toEqual([2 * BATCH + 1, 2 * BATCH + 1, 0]);
  await store.audit.tidy();
  expect(filters.map(reads)).toEqual([1, 0, 0]);
});

test('records that take the place of a cut tail are found', async () => {
  const store = openStore(':memory:');
  serve(store, 2 * BATCH);
  await store.audit.tidy();
  store.database.run('delete from audit where sequence > 3');
  store.audit.append({ ...SERVED, peer: 'ben' });
  serve(store, BATCH);
  await store.audit.tidy();
  expect(store.audit.find({ peer: 'ben' })).toMatchObject([{ sequence: 4 }]);
  expect(store.audit.find({ peer: 'ann' })).toHaveLength(BATCH + 3);
  expect(store.database.get('pragma integrity_check')).toEqual({ integrity_check: 'ok' });
});

test('a damaged record fails a search that meets it, and does not stop the indexing', async () => {
  const store = openStore(':memory:');
  serve(store, BATCH);
  store.database.run("update audit set record = '{' where sequence = 3");
  await store.audit.tidy();
  expect(() => store.audit.find({})).toThrow(expect.objectContaining({ code: 'audit-broken' }));
  expect(store.audit.find({ peer: 'ann' })).toHaveLength(BATCH - 1);
});

test('away counts each record once, whether its counts were kept before, after or during a look', async () => {
  const store = openStore(':memory:');
  const core = { store, floods: { flush() {} }, approvals: { countPending: () => 0 } };
  const answered = async (isPeek) => (await summariseAway(core, { isPeek })).peers[0]?.answered ?? 0;
  serve(store, BATCH);
  await keepAwayCounts(store);
  expect(store.facts.get('awayCounts').through).toBe(BATCH);
  serve(store, 2);
  expect([await answered(true), await answered(true)]).toEqual([BATCH + 2, BATCH + 2]);
  serve(store, BATCH);
  expect((await Promise.all([answered(false), keepAwayCounts(store)]))[0]).toBe(2 * BATCH + 2);
  serve(store, 1);
  expect([await answered(false), await answered(false)]).toEqual([1, 0]);
});
