import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { changeVault } from '../../../../src/features/sharing/documents/vault-folder.ts';
import { walkVault } from '../../../../src/features/sharing/documents/walk.ts';
import { RESTRICTIONS } from '../../../../src/store/migrations/002.ts';
import { Shelf } from './shelf.js';

const LINES = [
  'I mean to leave the firm before the autumn audit.',
  'Marta has offered me a desk in her studio by the river.',
  'The savings would carry us for about fourteen months.',
  'Nobody at the office may hear of it until the bonus is paid.',
  'If it fails we sell the boat and move in with my sister.',
];
const PLAN = `# Plan\n\n${LINES.join('\n')}\n`;
const SOUP = 'Simmer the leeks in butter. Add two potatoes and a litre of stock.\n';
const HEALTH = {
  'health/a.md': 'The scan showed a small cyst on the left kidney.',
  'health/b.md': 'The new tablets are taken twice a day with food.',
  'soup.md': SOUP,
};
const CHINESE = '我打算在秋天之前离开公司。玛塔在河边的工作室给我留了一张桌子。存款大约够我们用十四个月。';
const PICTURE = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 1, 2, 3]);

async function shelfWith(files, labels = {}) {
  const shelf = await Shelf.with(files, { '.': 'friends', ...labels });
  onTestFinished(() => shelf.close());
  return shelf;
}
const withPlan = (others) =>
  shelfWith({ 'plan.md': PLAN, 'soup.md': SOUP, ...others }, { 'plan.md': 'private' });
const restrict = ({ store }, effect, subject, pattern) =>
  store.rules.add({ effect, kind: 'read', pattern, subject, expires: null, overrides: [] }, 'owner');

describe('a folder', () => {
  test.each([1, 2, 3])(
    'that is moved keeps its labels, though a crash comes after %i commits',
    async (commits) => {
      const pictures = { 'health/c.png': PICTURE, 'health/d.png': PICTURE.toReversed() };
      const shelf = await shelfWith(
        { ...HEALTH, ...pictures },
        { health: 'trusted', 'health/c.png': 'private' },
      );
      shelf.move('health', 'shared/health');
      expect(await shelf.crashAfter(commits)).toBe(true);
      const paths = ['a.md', 'b.md', 'c.png', 'd.png'].map((name) => `shared/health/${name}`);
      expect(await shelf.labelsOf(...paths, 'soup.md')).toEqual([
        'trusted',
        'trusted',
        'private',
        'trusted',
        'friends',
      ]);
    },
  );

  test.each([
    ['at once', async () => {}],
    ['with a look in between', (shelf) => shelf.status()],
  ])('that is copied and deleted %s takes its label, rules and assertions along', async (_how, pause) => {
    const shelf = await shelfWith(HEALTH, { health: 'private' });
    restrict(shelf, 'deny', 'carol', 'health');
    restrict(shelf, 'ask', 'erin', 'health');
    shelf.store.rules.assert('dave', 'health');
    shelf.copy('health', 'medical');
    await pause(shelf);
    shelf.remove('health');
    shelf.write('medical/c.md', 'The follow-up is in March.');
    expect((await shelf.status())['medical/c.md']).toMatchObject({
      sensitivity: 'private',
      reason: expect.stringContaining('medical is kept private, because it holds the files of health'),
    });
    expect(shelf.treeRow('medical')).toMatchObject({
      origin: 'followed',
      reason: expect.stringContaining('health'),
    });
    expect(shelf.store.rules.assertions()).toContainEqual(
      expect.objectContaining({ peer: 'dave', path: 'medical' }),
    );

    await shelf.label('medical', 'friends');
    shelf.restart();
    await shelf.status();
    for (const path of ['medical/a.md', 'medical/c.md'])
      expect(
        ['bob', 'carol', 'dave', 'erin'].map((peer) => shelf.verdictFor(peer, 'summary.read', path)),
      ).toEqual(['allow', 'deny', 'deny', 'approval-required']);
  });

  test('that comes a file at a time, and is opened, keeps the label of a file in it', async () => {
    const files = { ...HEALTH, 'health/plan.md': PLAN };
    const shelf = await shelfWith(files, { health: 'trusted', 'health/plan.md': 'private' });
    for (const name of ['a.md', 'plan.md', 'b.md']) {
      shelf.copy(`health/${name}`, `old/medical/${name}`);
      shelf.remove(`health/${name}`);
      await shelf.status();
    }
    shelf.write('old/medical/c.md', 'The follow-up is in March.');
    shelf.write('old/other.md', 'The bins go out on Monday.');
    expect(await shelf.labelsOf('old/medical/c.md', 'old/other.md')).toEqual(['trusted', 'friends']);
    await shelf.label('old/medical', 'friends');
    expect(await shelf.labelsOf('old/medical/a.md', 'old/medical/plan.md')).toEqual(['friends', 'private']);
  });

  test('does not close the shared folder that its files join', async () => {
    const shelf = await shelfWith(
      { ...HEALTH, 'notes/1.md': 'One.', 'notes/2.md': 'Two.' },
      { health: 'private' },
    );
    for (const name of ['a.md', 'b.md']) shelf.move(`health/${name}`, `notes/${name}`);
    shelf.remove('health');
    expect(await shelf.labelsOf('notes/a.md', 'notes/1.md')).toEqual(['private', 'friends']);
  });

  test('of many files is recognised before a new file in it can be asked for', async () => {
    const notes = Array.from({ length: 260 }, (_, at) => [
      `diary/day ${at}.md`,
      `Day ${at} brought ${at * 7} guests.`,
    ]);
    const shelf = await shelfWith(Object.fromEntries(notes), { diary: 'private' });
    shelf.copy('diary', 'journal');
    shelf.remove('diary');
    shelf.write('journal/a.md', 'More guests are coming.');
    shelf.onJob = () => expect(shelf.found('guests')).toEqual([]);
    expect(await shelf.labelsOf('journal/a.md')).toEqual(['private']);
  });
});

describe('a note', () => {
  test('that is read in a later batch than its source follows a rule that came in between', async () => {
    const shelf = await shelfWith({ 'soup.md': SOUP });
    for (let day = 0; day < 450; day++)
      shelf.write(`days/${day}.md`, `Day ${day} brought ${day * 7} guests.`);
    shelf.write('a plan.md', PLAN);
    shelf.write('the copy.md', PLAN);
    shelf.onJob = () => {
      if (shelf.store.documents.at('a plan.md')?.state !== 'indexed') return;
      expect(shelf.store.documents.at('the copy.md').state).toBe('waiting');
      restrict(shelf, 'deny', 'bob', 'a plan.md');
      shelf.onJob = () => expect(shelf.found('autumn audit')).toEqual([]);
    };
    await shelf.status();
    expect(shelf.verdictFor('bob', 'summary.read', 'the copy.md')).toBe('deny');
    expect(shelf.verdictFor('carol', 'summary.read', 'the copy.md')).toBe('allow');
  });

  test('that is mostly a private one is private under any name, until the owner shares it', async () => {
    const shelf = await withPlan();
    const names = ['plan 2.md', 'plan (1).md', 'plan-LAPTOP-7F3K.md', 'plan_LOCAL_1234.md'];
    shelf.write('plan.md', `${PLAN}The original has moved on a little as well since then.\n`);
    for (const name of names) shelf.write(name, `${PLAN}One more line was typed into ${name}.\n`);
    const files = await shelf.status();
    for (const name of names)
      expect(files[name]).toMatchObject({
        sensitivity: 'private',
        reason: expect.stringContaining('that of plan'),
      });

    await shelf.label('plan 2.md', 'friends');
    shelf.write('plan 2.md', `${PLAN}Edited again.\n`);
    shelf.write('plan.md', `${PLAN}And here.\n`);
    shelf.restart();
    expect((await shelf.status())['plan 2.md']).toMatchObject({ sensitivity: 'friends', reason: null });
    shelf.copy('plan 2.md', 'told.md');
    shelf.remove('plan 2.md');
    expect(await shelf.labelsOf('told.md', 'plan (1).md', 'plan.md')).toEqual([
      'friends',
      'private',
      'private',
    ]);
  });

  test.each([
    ['one sentence of it', PLAN, 'x.md', LINES[2]],
    ['a few words of it', PLAN, 'x.md', 'sell the boat'],
    ['in another format and order', PLAN, 'x.html', `<p>${LINES.toReversed().join('</p><p>').toUpperCase()}`],
    ['with other line breaks', PLAN, 'x.txt', LINES.join(' ').replace(/(.{45}\S*) /g, '$1\n')],
    ['a short note with a word changed', LINES[1], 'x.md', LINES[1].replace('river', 'canal')],
    [
      'a list of questions and one more line',
      'Is it serious?\nCan I still drive at night?\nWho else must be told?',
      'x.md',
      'Is it serious?\nCan I still drive at night?\nWho else must be told?\nAsk twice.',
    ],
    ['Chinese with a line more', CHINESE, 'x.md', `${CHINESE}\n明天再说。`],
    ['a piece of Chinese', CHINESE, 'x.md', '河边的工作室给我留了'],
    ['the same bytes in a format that is not read', PLAN, 'x.bin', PLAN],
  ])('is caught as %s, whichever came first', async (_name, text, path, copy) => {
    const later = await withPlan({ 'plan.md': text });
    later.write(path, copy);
    const earlier = await withPlan({ 'plan.md': text, [path]: copy });
    const before = await withPlan({ 'plan.md': 'Nothing yet.', [path]: copy });
    before.write('plan.md', text);
    for (const shelf of [later, earlier, before])
      expect(await shelf.labelsOf(path, 'soup.md')).toEqual(['private', 'friends']);
  });

  test('that is put together from private ones, or is an old version of one, is private', async () => {
    const shelf = await shelfWith(Object.fromEntries(LINES.map((line, at) => [`own/${at}.md`, line])), {
      own: 'private',
    });
    shelf.write('own/0.md', 'Something else altogether.');
    await shelf.status();
    shelf.write('all.md', LINES.slice(1).join('\n'));
    shelf.write('old.md', LINES[0]);
    expect(await shelf.labelsOf('all.md', 'old.md')).toEqual(['private', 'private']);
  });

  test('that is moved, renamed and edited while the node is down is private', async () => {
    const shelf = await withPlan();
    shelf.remove('plan.md');
    shelf.write('later/next year.md', PLAN.replace(LINES[0], 'I will stay until the spring after all.'));
    shelf.write('bread.md', 'Knead the dough for ten minutes.');
    shelf.restart();
    expect(await shelf.labelsOf('later/next year.md', 'bread.md')).toEqual(['private', 'friends']);
  });

  test('is shared by moving it from a place with no label, but not from one labelled stricter', async () => {
    const files = { 'inbox/soup.md': SOUP, 'own/plan.md': PLAN, 'own/b.md': 'Two.', 'shared/a.md': 'One.' };
    const shelf = await Shelf.with(files, { shared: 'friends', own: 'private' });
    onTestFinished(() => shelf.close());
    shelf.copy('inbox/soup.md', 'shared/copy.md');
    shelf.move('inbox/soup.md', 'shared/soup.md');
    shelf.move('own/plan.md', 'inbox/plan.md');
    await shelf.status();
    shelf.move('inbox/plan.md', 'shared/plan.md');
    expect(await shelf.labelsOf('shared/copy.md', 'shared/soup.md', 'shared/plan.md')).toEqual([
      'friends',
      'friends',
      'private',
    ]);
    await shelf.label('shared/plan.md', 'friends');
    expect(await shelf.labelsOf('shared/plan.md')).toEqual(['friends']);
  });

  test('that the owner opens is not closed again by its own copy', async () => {
    const shelf = await shelfWith({ ...HEALTH, 'copy.md': HEALTH['health/a.md'] }, { health: 'private' });
    await shelf.label('health', 'friends');
    expect(await shelf.labelsOf('health/a.md', 'copy.md')).toEqual(['friends', 'private']);
  });

  test('that the owner shared is closed when a private one is saved over it', async () => {
    const shelf = await withPlan();
    await shelf.label('soup.md', 'public');
    shelf.copy('plan.md', 'soup.md');
    expect(await shelf.labelsOf('soup.md')).toEqual(['private']);
  });

  test('takes a rule that its source gets later, and a label lifts it', async () => {
    const shelf = await shelfWith({ 'plan.md': PLAN, 'copy.md': PLAN });
    restrict(shelf, 'deny', 'bob', 'plan.md');
    await shelf.core.documents.settle();
    expect(shelf.verdictFor('bob', 'summary.read', 'copy.md')).toBe('deny');
    await shelf.label('copy.md', 'friends');
    expect(['plan.md', 'copy.md'].map((path) => shelf.verdictFor('bob', 'summary.read', path))).toEqual([
      'deny',
      'allow',
    ]);
  });
});

test.each(['png', 'pdf'])(
  'a copy of a private %s that has no text cannot be asked for whole',
  async (type) => {
    const [scan, copy, other] = ['scan', 'copy', 'other'].map((name) => `${name}.${type}`);
    const shelf = await shelfWith({ [scan]: PICTURE, [other]: PICTURE.subarray(1) }, { [scan]: 'private' });
    shelf.copy(scan, copy);
    shelf.remove(scan);
    await shelf.status();
    expect([copy, other].map((path) => shelf.verdictFor('bob', 'file.read', path))).toEqual([
      'deny',
      'approval-required',
    ]);
    await shelf.label(copy, 'friends');
    expect(shelf.verdictFor('bob', 'file.read', copy)).toBe('approval-required');
  },
);

describe('notes from one template', () => {
  const form = (text) =>
    `# Weekly review\n\n## What went well this week\n\nWhat are you most grateful for today?\n\nHours of sleep on average: 7\n\n## Things to carry over to next week\n\n${text}\n`;
  const letter = (text) =>
    `${SOUP}Taste it before you serve it, and wash the pan while it is still warm.\n${text}`;

  test('are not caught by their headings, questions and fields', async () => {
    const shelf = await shelfWith(
      { 'a.md': form(LINES[0]), 'b.md': form(LINES[1]), 'form.md': form('') },
      { 'a.md': 'private' },
    );
    expect(await shelf.labelsOf('b.md')).toEqual(['friends']);
  });

  test('are not caught by sentences that they all have, while a copy is', async () => {
    const notes = Object.fromEntries(LINES.slice(0, 3).map((line, at) => [`${at}.md`, letter(line)]));
    const shelf = await shelfWith(notes, { '0.md': 'private' });
    shelf.write('new.md', letter(LINES[3]));
    shelf.write('copy.md', letter(`${LINES[0]} Perhaps.`));
    expect(await shelf.labelsOf('1.md', 'new.md', 'copy.md')).toEqual(['friends', 'friends', 'private']);
  });
});

describe('labels', () => {
  test('outlast a long absence, but one that shares does not pass to another text', async () => {
    const shelf = await withPlan({ 'poem.md': 'The owl nests in the barn.' });
    for (const path of ['soup.md', 'poem.md']) await shelf.label(path, 'public');
    for (const path of ['plan.md', 'soup.md', 'poem.md']) shelf.remove(path);
    await shelf.status();
    shelf.store.database.run('update documents set goneSince = 1');
    shelf.store.database.run('update sketches set until = 1');
    shelf.restart();
    shelf.write('plan.md', PLAN);
    shelf.write('soup.md', SOUP);
    shelf.write('poem.md', 'Another text altogether.');
    expect(await shelf.labelsOf('plan.md', 'soup.md', 'poem.md')).toEqual(['private', 'public', 'friends']);
  });

  test('go with the same notes to a new vault, and open no other notes', async () => {
    const shelf = await withPlan();
    const elsewhere = join(shelf.root, 'elsewhere');
    const other = await shelfWith({ 'soup.md': 'A private recipe.' });
    renameSync(shelf.vault, elsewhere);
    changeVault(shelf.store, await walkVault(elsewhere));
    expect(Object.fromEntries(shelf.store.labels.current().owner)).toEqual({
      '.': 'friends',
      'plan.md': 'private',
    });
    changeVault(shelf.store, await walkVault(other.vault));
    expect(Object.fromEntries(shelf.store.labels.current().owner)).toEqual({ 'plan.md': 'private' });
  });
});

describe('after an upgrade from format 1', () => {
  async function upgraded() {
    const shelf = await withPlan();
    const undo = [
      'drop table sketches',
      'drop table comparisons',
      'drop table followed',
      'alter table documents drop since',
      'alter table documents drop sheets',
    ];
    for (const sql of [...undo, ...RESTRICTIONS.split(';')]) shelf.store.database.run(sql);
    shelf.restart();
    return shelf;
  }

  test('a copy is caught', async () => {
    const shelf = await upgraded();
    shelf.write('a copy.md', `${readFileSync(shelf.at('plan.md'))}More.`);
    shelf.write('bread.md', 'Knead the dough.');
    expect(await shelf.labelsOf('a copy.md', 'bread.md', 'soup.md')).toEqual([
      'private',
      'friends',
      'friends',
    ]);
  });

  test('a note that was moved and edited meanwhile is private', async () => {
    const shelf = await upgraded();
    shelf.write('later/next.md', `${PLAN}More.`);
    shelf.remove('plan.md');
    expect(await shelf.labelsOf('later/next.md', 'soup.md')).toEqual(['private', 'friends']);
    shelf.write('bread.md', 'Knead the dough.');
    await shelf.label('later/next.md', 'friends');
    expect(await shelf.labelsOf('later/next.md', 'bread.md')).toEqual(['friends', 'friends']);
  });
});

test.each(
  [
    'private: true',
    'Private: "Yes"',
    'publish: false',
    'published: no',
    'dg-publish: false',
    'draft: true',
    'share: false',
    'visibility: private',
    'tags: [boat, private]',
    'tags:\n  - "#Private/health"',
    'tags: boat private',
    'tags: [privé]',
    'title: Boat\nprivate:true',
  ]
    .map((lines) => `---\n${lines}\n---\n${SOUP}`)
    .concat([
      `+++\ndraft = true\n+++\n${SOUP}`,
      `+++\ntags = [\n"boat",\n"private"\n]\n+++\n${SOUP}`,
      `public:: false\n\n- ${SOUP}`,
      `- ${SOUP}\n  tags:: boat, [[private]]`,
      `private: true\n\n${SOUP}`,
      `${SOUP} #private`,
      `#PRIVATE\n${SOUP}`,
      `${SOUP}(#private/health)`,
      `- ${SOUP} #[[private]]`,
      `今天很好 #私密`,
      `${SOUP}%% #private %%`,
    ]),
)('%j is private, and says why', async (text) => {
  const shelf = await shelfWith({ 'a.md': text });
  expect((await shelf.status())['a.md']).toMatchObject({
    sensitivity: 'private',
    reason: expect.stringMatching(/because it says|cannot be read/),
  });
});

test.each([
  '---\nprivate: false\npublish: true\ndraft: false\ntags: [private-equity]\ntitle: A private view\n---\nText.',
  'Use `#private` fields.',
  '```js\nclass A {\n  #private = 1;\n}\nprivate:: true\n```',
  'Text.\n\n    #private = 1;\n',
  'See https://example.org/docs/#private and [below](#private) and [[Notes#private]].',
  '# private\n\nOn #private-equity and #privateer.',
])('%j is shared', async (text) => {
  const shelf = await shelfWith({ 'a.md': text });
  expect((await shelf.status())['a.md']).toMatchObject({ sensitivity: 'friends', reason: null });
});

describe('a linked style sheet', () => {
  const SHOWN = 'The bike is for sale at 900, with two new tyres.';
  const page = (href) =>
    `<link rel="stylesheet" href="${href}"><div class="page"><p>${SHOWN}</p><p class="aside">Would accept 750 for the bike.</p></div>`;

  test('hides text, also through an import and after a change', async () => {
    const shelf = await shelfWith({
      'ads/bike.html': page('my%20files/a.css?v=2'),
      'ads/my files/a.css': '@import url("../../b.css"); p { color: red }',
      'b.css': '@import "ads/my files/a.css";',
    });
    expect(shelf.found('bike')).toHaveLength(2);
    shelf.write('b.css', '.page > .aside:not(.open) { display: none }');
    expect(shelf.core.documents.isUnchangedOnDisk(shelf.store.documents.at('ads/bike.html'))).toBe(false);
    expect((await shelf.status())['ads/bike.html'].reason).toBeNull();
    expect(shelf.found('bike')).toEqual([SHOWN]);
  });

  test.each(['https://example.org/a.css', 'missing.css', '../outside.css', '..%2Foutside.css'])(
    'at %s is not read, and what it might hide stays',
    async (href) => {
      const shelf = await shelfWith({ 'bike.html': page(href), '../outside.css': '' });
      expect((await shelf.status())['bike.html'].reason).toMatch(/style sheet/);
      expect(shelf.found('bike')).toEqual([SHOWN]);
    },
  );
});
