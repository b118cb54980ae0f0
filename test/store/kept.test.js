// All that is kept in memory and mended after each write, against the same thing worked out from the tables.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Restrictions } from '../../src/features/sharing/documents/restrictions.ts';
import { settleUnder, uncompared } from '../../src/features/sharing/documents/texts.ts';
import { Scopes } from '../../src/gate/scopes.ts';
import { ShownNames } from '../../src/gate/shown-names.ts';
import { decide } from '../../src/policy/bond-engine.ts';
import { isOpen, labelledAs, sensitivityOf } from '../../src/policy/labels.ts';
import { marksFrom } from '../../src/protocol/marks.ts';
import { isWithin } from '../../src/protocol/paths.ts';
import { SENSITIVITIES } from '../../src/protocol/terms.ts';
import { MarkIndex } from '../../src/store/mark-index.ts';
import { openStore } from '../../src/store/store.ts';
import { SEEDED } from '../policy/arbitraries.js';

const FILES = [
  'a.md',
  'a/b.md',
  'a/b/c.md',
  'a/b/d.md',
  'a0/e.md',
  ...['1', '2'].map((id) => `a/n ${id.repeat(32)}.md`),
];
const PLACES = ['.', 'a', 'a/b', 'a0', ...FILES];
const ASKERS = [
  { id: 'bob', level: 'friend' },
  { id: 'eve', level: 'friend' },
  { id: 'dan', level: 'trusted' },
];
const pick = (items, number) => items[number % items.length];

function write({ documents }, { file, level, number }) {
  const id =
    documents.at(file)?.id ??
    documents.add({ path: file, diskPath: file, inode: file, stamp: '', state: 'waiting' });
  const state = pick(['indexed', 'indexed', 'indexed', 'waiting', 'gone'], number);
  documents.update(id, {
    state,
    declared: number % 7 === 0 ? level : null,
    isOpened: number % 3 === 0 ? 0 : 1,
  });
}

const STEPS = {
  write,
  rewrite: write,
  move({ documents }, { file, number }) {
    const moved = pick(documents.all(), number);
    if (moved && !documents.at(file)) documents.update(moved.id, { path: file });
  },
  share: ({ labels }, { place, number }) => labels.set(place, 'friends', 'owner', number % 2 ? '' : null),
  label: ({ labels }, { place, level, number }) =>
    labels.set(place, level, pick(['owner', 'agent', 'node'], number)),
  unlabel: ({ labels }, { place, number }) => labels.remove(place, pick(['owner', 'agent', 'node'], number)),
  rule({ rules }, { place, number }) {
    const [effect, subject] = [pick(['deny', 'ask'], number), pick([null, 'bob', 'eve'], number)];
    rules.add({ effect, kind: 'read', pattern: place, subject, expires: null, overrides: [] }, 'owner');
  },
  unrule({ rules }, { place, number }) {
    const rule = pick(rules.withHits(), number);
    if (rule && number % 2) rules.remove(rule.id);
    else if (rule) rules.save({ ...rule, pattern: place, expires: number % 4 ? null : 1 });
  },
  sketch({ sketches }, { file, marks }) {
    sketches.update(sketches.at(file)?.id ?? sketches.add(file, 0), {
      marks: marksFrom(marks),
      compared: null,
    });
  },
  unsketch: ({ sketches }, { file }) => sketches.at(file) && sketches.remove(sketches.at(file).id),
  compare(store) {
    const view = new Restrictions(store);
    for (const sketch of uncompared(store, view))
      store.sketches.setCompared([sketch.id], view.of(sketch).key);
    settleUnder(store, view);
  },
};

function expectCurrent(store, scopes, names) {
  const { database, documents, sketches } = store;
  const [rows, labels, rules] = [
    database.all('select * from documents order by path'),
    store.labels.current(),
    store.rules.withHits(),
  ];
  expect(store.rules.current()).toEqual(rules);
  expect(documents.all()).toEqual(rows);
  expect(documents.within('a')).toEqual(rows.filter(({ path }) => isWithin('a', path)));
  expect(documents.progress().waiting).toBe(rows.filter(({ state }) => state === 'waiting').length);
  const held = (scope) => [1, 2, 3, 4, 5, 6, 7, 8].filter(scope.has);
  const idsOf = (some) => some.map(({ id }) => id).toSorted((one, other) => one - other);
  expect(held(scopes.open())).toEqual(idsOf(rows.filter((row) => isOpen(labels, row))));
  for (const asker of ASKERS) {
    const visible = rows.filter(({ path, declared, state }) => {
      const document = { path, sensitivity: sensitivityOf(labels, path, declared) };
      return (
        state === 'indexed' &&
        decide({ asker, operation: 'summary.read', document, now: 2 }, rules).verdict !== 'deny'
      );
    });
    expect(held(scopes.for(asker, 'summary.read'))).toEqual(idsOf(visible));
  }
  const named = (by) => rows.map((row) => by.of(ASKERS[0], row));
  expect(named(names)).toEqual(named(new ShownNames(store)));

  const texts = database.all(
    'select id, path, compared from sketches left join comparisons using (id) order by path',
  );
  expect(sketches.all()).toMatchObject(texts);
  const view = new Restrictions(store);
  for (const { path } of texts) expect(view.at(path).level).toBe(labelledAs(labels, path));
  expect(idsOf(uncompared(store, view))).toEqual(
    idsOf(texts.filter(({ path, compared }) => compared !== view.at(path).key)),
  );
  for (const mark of [0, 1, 2, 3]) {
    const holders = texts.filter(({ id }) => sketches.marksOf(id).marks.includes(mark));
    expect(new Set(sketches.index().holdersOf(mark))).toEqual(new Set(idsOf(holders)));
  }
}

const step = fc.record({
  name: fc.constantFrom(...Object.keys(STEPS)),
  file: fc.constantFrom(...FILES),
  place: fc.constantFrom(...PLACES),
  level: fc.constantFrom(...SENSITIVITIES),
  number: fc.nat(419),
  marks: fc.array(fc.nat(3)),
});
const transaction = fc.record({
  steps: fc.array(step, { minLength: 1, maxLength: 4 }),
  isKept: fc.constantFrom(true, true, false),
  isSeen: fc.boolean(),
});

test('documents, rules, scopes, names and sketches follow every write, and every rollback', () => {
  const property = fc.property(fc.array(transaction, { minLength: 25, maxLength: 30 }), (history) => {
    const store = openStore(':memory:');
    const [scopes, names] = [new Scopes(store), new ShownNames(store)];
    const check = () => expectCurrent(store, scopes, names);
    for (const { steps, isKept, isSeen } of history) {
      const change = () => steps.forEach((each) => STEPS[each.name](store, each));
      if (isKept) store.database.transaction(change);
      else store.database.supposing(change, check);
      if (isSeen) check();
    }
    store.database.close();
  });
  fc.assert(property, { ...SEEDED, numRuns: 25 });
});

test('the index of marks finds every holder, and never counts too few marks as shared', () => {
  // Enough in one of its tables to make that grow, and the extremes.
  const mark = fc.oneof(fc.nat(90), fc.constantFrom(2 ** 31, 2 ** 32 - 1));
  const puts = fc.array(fc.tuple(fc.nat(4), fc.option(fc.array(mark, { maxLength: 40, size: 'max' }))), {
    maxLength: 30,
    size: 'max',
  });
  const property = fc.property(puts, (history) => {
    const [index, texts] = [new MarkIndex(), new Map()];
    for (const [id, marks] of history) {
      if (marks) index.put(id, texts.set(id, marksFrom(marks)).get(id), marksFrom());
      else if (texts.delete(id)) index.remove(id);
    }
    const holdersOf = (each) => [...texts.keys()].filter((id) => texts.get(id).includes(each));
    for (const each of marksFrom(...history.map(([, marks]) => marks ?? [])))
      expect(index.holdersOf(each).toSorted()).toEqual(holdersOf(each).toSorted());
    for (const [id, marks] of texts) {
      const { all } = index.talliesOf(id).shared;
      expect(all).toBeGreaterThanOrEqual(marks.filter((each) => holdersOf(each).length > 1).length);
      expect(all).toBeLessThanOrEqual(marks.length);
      if (all * 2 > marks.length) expect(index.mostlyShared).toContain(id);
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 100 });
});
