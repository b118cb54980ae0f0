import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openConsole, seriousAxeFindings } from '../../support/browser.js';
import { bond, removeAll, TestNode } from '../../support/node.js';

const HOSTILE_FILE = '<img src=x onerror=alert(1)>\u202Edm.md';
const HOSTILE_QUESTION = '<img> Where is the spare key? \u202E';
const logs = Array.from({ length: 105 }, (_, index) => [`logs/day-${index + 1}.bin`, 'x']);

let alice, bob, browser, page, opened;

beforeAll(async () => {
  [alice, bob, browser] = await Promise.all([
    TestNode.start({
      files: {
        'cabin/key.md': '# Key\n\nThe spare key is under the blue flowerpot.\n',
        [`cabin/${HOSTILE_FILE}`]: 'The sauna takes an hour to heat.\n',
        'diary.md': 'Nobody may read about the surprise party.\n',
        'broken.pdf': 'not a PDF',
        ...Object.fromEntries(logs),
      },
    }),
    TestNode.start({
      name: 'bob',
      files: { 'bread.md': 'Bake the rye bread for fifty minutes.\n' },
      labels: { '.': 'friends' },
    }),
    launchBrowser(),
  ]);
  await bond(alice, bob);
  opened = await openConsole(browser, alice, { hash: '/peers' });
  page = opened.page;
});

afterAll(() => Promise.all([browser?.close(), removeAll(alice, bob)]));

afterEach(() => expect([...opened.foreignRequests, ...opened.errors]).toEqual([]));

const button = (name, within = page) => within.getByRole('button', { name, exact: true });
const see = (text) => page.getByText(text).first().waitFor();
const visit = (name) => page.getByRole('link', { name, exact: true }).first().click();

async function expectSound() {
  for (const [width, colorScheme] of [
    [375, 'dark'],
    [1280, 'light'],
  ]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    expect(await seriousAxeFindings(page)).toEqual([]);
  }
  expect(await page.locator('main img').count()).toBe(0);
  expect(await page.locator('main').textContent()).not.toContain('\u202E');
}

test('the Vault page labels a folder, and shows it as a friend sees it', async () => {
  await visit('Vault');
  await see('1 failed');
  await button('cabin').press('Enter');
  await see('<img src=x onerror=alert(1)>');
  await button('Label of cabin: private').click();
  await page.getByLabel('Sensitivity').selectOption('friends');
  await page.getByRole('dialog').getByText('bob').first().waitFor();
  await expectSound();
  await button('Save the label').click();
  await see('Of its 2 documents, friends see 2');
  await button('Close').click();
  await button('Label of cabin/key.md: friends').waitFor();
  await Promise.all([see('own label'), see('inherited')]);
  await expectSound();

  await page.getByLabel('View as').selectOption({ label: 'bob' });
  await see('can draw answers from 2 documents');
  expect(await page.getByText('diary.md').count()).toBe(0);
  await page.getByLabel('View as').selectOption({ label: 'Myself' });
  await see('diary.md');
});

test('the label dialog shows what opening adds before it is saved', async () => {
  alice.write('cabin/door.md', 'The door code is 4821.');
  await alice.indexed();
  await button('Label of cabin: friends').click();
  await page.getByLabel('Open: readers').check();
  await Promise.all([see('The door code is 4821.'), see('would be opened')]);
  await expectSound();
  await button('Save the label').click();
  await see('Open: 3 documents');
  await button('Close').click();
  await button('Label of cabin/door.md: friends, open').waitFor();
});

test('a large folder opens a part at a time, and the filter reaches into closed ones', async () => {
  await button('logs').click();
  await see('day-100.bin');
  expect(await page.getByText('day-101.bin').count()).toBe(0);
  await button('Show more (5 left)').click();
  await see('day-105.bin');
  await button('logs').click();
  await page.getByLabel('Filter').fill('DAY-77');
  await see('logs/day-77.bin');
  expect(await page.getByText('diary.md').count()).toBe(0);
});

test('the tree is for the owner alone', async () => {
  const input = { open: [{ path: '.', limit: 1 }] };
  expect((await alice.call('vault.tree', input)).rows.map(({ path }) => path)).toEqual(['.', 'cabin']);
  const agent = await alice.connectAsAgent();
  await expect(agent.call('vault.tree', input)).rejects.toMatchObject({ code: 'owner-only' });
});

test("a peer's card leads to exactly what left for it", async () => {
  await bob.ask(alice, HOSTILE_QUESTION);
  const { sequence } = (await alice.audit({ peer: 'bob', document: 'cabin/key.md' })).at(-1);
  await visit('Peers');
  await visit('Their audit');
  await see('The chain verifies');
  await expectSound();
  await page.getByLabel('Document or folder').fill('cabin/key.md');
  await button('Filter').click();
  await expect.poll(() => page.locator('[data-record]').count()).toBe(1);
  await page.getByText('Exactly what left', { exact: true }).click();
  expect(await page.locator('details[open]').textContent()).toContain('blue flowerpot');
  const trace = page.getByRole('link', { name: 'Trace the decision' });
  expect(await trace.getAttribute('href')).toBe(`#/policy?record=${sequence}`);
  await page.getByLabel('Through').fill('2020-01-01');
  await button('Filter').click();
  await see('No record matches');
});

test('the Audit page reaches back to the first record', async () => {
  for (let times = 0; times < 50; times += 1) await alice.call('resume');
  await visit('Show all records');
  await button('Show older records').waitFor();
  expect(await page.locator('[data-record="1"]').count()).toBe(0);
  await button('Show older records').click();
  await page.locator('[data-record="1"]').waitFor();
});
