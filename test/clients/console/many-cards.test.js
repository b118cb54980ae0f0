import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { cardFrom, cardOn } from '../../features/access/support.js';
import { flawsOf, launchBrowser, openConsole } from '../../support/browser.js';
import { bond, removeAll, TestNode } from '../../support/node.js';

let alice, bob, agent, browser, workspace, page;

beforeAll(async () => {
  [alice, bob, browser] = await Promise.all([
    TestNode.start({ files: { 'bread.md': 'Rye bread needs a long rise.' }, labels: { '.': 'friends' } }),
    TestNode.start({ name: 'bob' }),
    launchBrowser(),
  ]);
  await bond(alice, bob, 'trusted');
  workspace = join(alice.folder, 'shop');
  mkdirSync(workspace);
  await alice.call('workspaces.add', { path: workspace });
  await alice.call('rules.add', { effect: 'allow', kind: 'command', pattern: 'echo' });
  agent = await alice.connectAsAgent();
  ({ page } = await openConsole(browser, alice, { width: 360, hash: '/inbox' }));
});
afterEach(async () => {
  for (const id of await waiting()) await alice.call('deny', { id });
  await page.getByText('Nothing waits for you.').waitFor();
});
afterAll(() => Promise.all([browser?.close(), removeAll(alice, bob)]));

const waiting = async () => (await alice.call('inbox')).items.map(({ id }) => id);
const raise = async (action) =>
  (await agent.call('toolcall.decide', { agent: 'claude', cwd: workspace, actions: [action] })).card;
const command = (text) => raise({ type: 'command', text });
const write = (content) => raise({ type: 'write', path: '.env', content });
const cardOf = (id) => page.locator(`[data-card="${id}"]`);
const press = (scope, name) => scope.getByRole('button', { name, exact: true }).click();
const dialog = () => page.getByRole('dialog');
const groups = () => page.locator('.asker h2').allTextContents();

async function shown(id) {
  await cardOf(id).waitFor();
  return id;
}

async function fromBob(method, input) {
  await bob.call(method, { peer: 'alice', ...input });
  return shown((await waiting()).at(-1));
}

test('cards are grouped by who asks, and a late one moves none; those filtered are denied together', async () => {
  for (const name of ['one', 'two', 'three']) await shown(await command(`deploy ${name}`));
  const bobs = await fromBob('get', { path: 'bread.md', out: join(bob.folder, 'bread.md') });
  const late = await shown(await command('launch four'));
  expect(await groups()).toEqual(['Your agents', 'bob', 'Just arrived']);
  await press(page, 'Sort them in');
  await expect.poll(groups).toEqual(['Your agents', 'bob']);

  await page.keyboard.press('/');
  await page.keyboard.type('agents deploy');
  await page.keyboard.press('Tab');
  await page.keyboard.press('*');
  expect(await flawsOf(page)).toEqual([]);
  await page.keyboard.press('d');
  await page.getByRole('dialog', { name: 'Deny 3 cards' }).waitFor();
  expect(await flawsOf(page)).toEqual([]);
  await page.keyboard.press('Control+Enter');
  await expect.poll(waiting).toEqual([bobs, late]);
  await dialog().waitFor({ state: 'detached' });
  await page.getByLabel('Filter').fill('');
});

test('approving several covers those shown, and one that fails stays in view with its reason', async () => {
  writeFileSync(join(workspace, '.env'), 'PORT=1\n');
  const [run, changed] = [await command('deploy five'), await write('PORT=2\n')];
  const question = await fromBob('pass', { question: 'Who is the plumber?' });
  await press(page, 'Select all');
  await press(page, 'Approve…');
  await dialog().getByText('1 card left out').waitFor();
  const late = await shown(await command('deploy six'));
  expect(await dialog().innerText()).toMatch(new RegExp(`deploy five[^]*${workspace}[^]*\\+PORT=2`));
  expect(await dialog().innerText()).not.toContain('deploy six');
  expect(await flawsOf(page)).toEqual([]);
  writeFileSync(join(workspace, '.env'), 'PORT=1000\n');
  await press(dialog(), 'Approve 2 cards, once');
  await cardOf(changed).getByRole('alert').getByText('changed').waitFor();
  expect([await waiting(), (await cardOn(alice, run)).state]).toEqual([[question, late], 'approved']);
  await press(cardOf(changed), 'Dismiss');
});

test('a single approval that fails keeps its reason too', async () => {
  const id = await shown(await write('PORT=3\n'));
  writeFileSync(join(workspace, '.env'), 'PORT=10\n');
  await press(cardOf(id), 'Approve once');
  await page.getByText('target changed, not run').nth(1).waitFor();
  expect(await cardOf(id).getByRole('alert').textContent()).toContain('asked for again');
  await press(cardOf(id), 'Dismiss');
});

test('the keys of a card that has left pass to no other', async () => {
  const [first, second] = [await command('deploy seven'), await shown(await command('deploy eight'))];
  await page.keyboard.press('j');
  await alice.call('deny', { id: first });
  await cardOf(first).waitFor({ state: 'detached' });
  await page.keyboard.press('a');
  await page.keyboard.press('Control+Enter');
  expect([await dialog().count(), await waiting()]).toEqual([0, [second]]);
  await page.keyboard.type('ja');
  await dialog().getByText('deploy eight').first().waitFor();
  await expect
    .poll(async () => {
      await page.keyboard.press('Control+Enter');
      return waiting();
    })
    .toEqual([]);
});

test('a long card is folded, with the part that needs approval in view, and a diff has line numbers', async () => {
  const lines = (length, each) => Array.from({ length }, (_, index) => each(index + 1)).join('\n');
  const echoes = lines(150, (line) => `echo ${line}`);
  const long = cardOf(await shown(await command(`${echoes}\ngit push\n${echoes}`)));
  expect(await long.locator('mark').allTextContents()).toEqual(['git push']);
  expect(await long.locator('.shown .fold strong').allTextContents()).toEqual([
    '148 lines folded',
    '135 lines folded',
  ]);

  writeFileSync(join(workspace, '.env'), `${lines(9, (line) => `A${line}=1`)}\n`);
  const diff = cardOf(await shown(await write(`${lines(50_000, (line) => `A${line}=1`)}\n`)));
  expect((await diff.boundingBox()).height).toBeLessThan(1200);
  expect(await flawsOf(page)).toEqual([]);
  await press(diff, 'Show more');
  await diff.getByText('+A200=1').waitFor();
  expect(await diff.getByText('+A200=1').getAttribute('data-after')).toBe('200');
});

test('a diff of several files numbers each, and takes no changed line for a heading', async () => {
  const file = (name, ...hunk) => [
    `diff --git a/${name} b/${name}`,
    `--- a/${name}`,
    `+++ b/${name}`,
    ...hunk,
  ];
  const patch = [
    ...file('a.sql', '@@ -7,2 +7 @@', '--- a/a.sql', ' stays'),
    ...file('b.md', '@@ -0,0 +1 @@', '+new'),
  ];
  const card = cardOf(await shown(await raise({ type: 'write', path: '.env', patch: patch.join('\n') })));
  const rows = await card
    .locator('.diff span:not(.note)')
    .evaluateAll((all) =>
      all.map(({ dataset, textContent }) => [dataset.before, dataset.after, textContent].join()),
    );
  expect(rows).toEqual([',,a.sql', '7,,--- a/a.sql', '8,7, stays', ',,b.md', ',1,+new']);
});

test("an edit's diff has the numbers of its place in the file", async () => {
  writeFileSync(join(workspace, '.env'), `${'\n'.repeat(20)}PORT=1\n`);
  const edits = [{ before: 'PORT=1', after: 'PORT=2' }];
  const card = cardOf(await shown(await raise({ type: 'write', path: '.env', edits })));
  expect(await card.locator('.added').getAttribute('data-after')).toBe('21');
});

test('a note and a typed answer are shown as they will be sent', async () => {
  const id = await fromBob('pass', { question: 'Who mends the roof?' });
  await cardOf(id).getByLabel('Your answer').fill('Tom, at tom@example.org');
  const sent = (scope) => scope.locator('form .quote', { hasNotText: '…' }).textContent();
  expect(await sent(cardOf(id))).toMatch(/^Tom, at [^@]+$/);
  await press(cardOf(id), 'Deny with a note…');
  await dialog().getByRole('textbox').fill('Ask ann@example.org');
  const note = await sent(dialog());
  expect(await flawsOf(page)).toEqual([]);
  await press(dialog(), 'Deny');
  await expect.poll(async () => (await cardOn(alice, id)).note).toBe(note);
  expect(note).not.toContain('ann@');
});

test("an agent's call and a peer's request read in words", async () => {
  await fromBob('quote', { path: 'bread.md', question: 'How long?' });
  await cardFrom(agent.call('rules.add', { effect: 'allow', kind: 'snippet.read', pattern: 'bread.md' }));
  const id = await shown(await cardFrom(agent.call('config.set', { key: 'redact.contacts', value: false })));
  expect(await cardOf(id).innerText()).not.toContain('redact.contacts');
  expect(await flawsOf(page)).toEqual([]);
});
