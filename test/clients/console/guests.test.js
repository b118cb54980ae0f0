import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { joinByThePage } from '../../protocol/by-the-page.js';
import { launchBrowser, openConsole, seriousAxeFindings } from '../../support/browser.js';
import { press, see } from '../../support/guests.js';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { arrivedAt } from './support.js';

let alice, bob, browser;

beforeAll(async () => {
  [alice, bob, browser] = await Promise.all([
    TestNode.start({ files: { 'ferry.md': 'The ferry leaves at seven.' }, labels: { '.': 'friends' } }),
    TestNode.start({ name: 'bob' }),
    launchBrowser(),
  ]);
  await bond(alice, bob);
}, 300_000);
afterAll(() => Promise.all([browser?.close(), removeAll(alice, bob)]));

async function expectUsable(page) {
  for (const width of [1280, 360]) {
    await page.setViewportSize({ width, height: 800 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)).toBe(false);
  }
  expect(await seriousAxeFindings(page)).toEqual([]);
}

const clipboardOf = (page) => page.evaluate(() => navigator.clipboard.readText());

test('the owner invites a guest, renews and cancels her link, and answers a passed question', async () => {
  const { page, context, errors } = await openConsole(browser, alice, { hash: '/peers' });
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await press(page, 'Invite a guest');
  await page.getByLabel('Serve it at').fill('127.0.0.1:0');
  await expectUsable(page);
  await press(page, 'Turn the page on');
  await page.getByLabel("The guest's name").fill('mum');
  await press(page, 'Make the link');
  await see(page, 'mum can draw answers from 1 document');
  await page.getByRole('img', { name: 'The link as a QR code' }).waitFor();
  await expectUsable(page);
  await press(page, 'Copy');
  await see(page, 'Copied');
  onTestFinished((await joinByThePage(await clipboardOf(page))).stop);
  await press(page, 'Close');

  const mum = page.locator('section', { has: page.getByRole('heading', { name: 'mum' }) });
  await mum.getByText('guest', { exact: true }).waitFor();
  expect(await mum.textContent()).not.toMatch(/Ask them|Route|Check code/);
  await press(page, 'New link');
  await see(page, 'A new link ends the one that mum uses now');
  expect((await alice.call('invites.list')).invites).toEqual([]);
  await expectUsable(page);
  await press(page, 'Replace the link');
  await see(page, 'The old link has stopped working');
  await press(page, 'Close');
  await see(page, 'Invites not used yet');
  await expectUsable(page);
  await press(page, 'Cancel');
  await page.getByText('Invites not used yet').waitFor({ state: 'detached' });

  await page.evaluate(() => (location.hash = '#/ask'));
  await expect
    .poll(() => page.locator('option').allTextContents())
    .toEqual(['My vault', 'bob', 'All my peers']);

  const bobs = await openConsole(browser, bob, { hash: `/ask?peer=${alice.id}` });
  await arrivedAt(bobs.page, 'ask');
  await bobs.page.getByLabel('Question').fill('Who feeds the cat?');
  await bobs.page.getByLabel('Question').press('Enter');
  await see(bobs.page, 'Pass to the owner');
  await expectUsable(bobs.page);
  await press(bobs.page, 'Pass to the owner');
  await see(bobs.page, 'It waits for their word');

  await page.evaluate(() => (location.hash = '#/inbox'));
  await page.getByLabel('Your answer').fill('Tom, at tom@example.org');
  await expectUsable(page);
  await press(page, 'Send the answer');
  expect(await page.getByRole('dialog').locator('blockquote').textContent()).toMatch(/^Tom, at [^@]+$/);
  await expectUsable(page);
  await press(page, 'Copy for a note');
  await see(page, 'Copied');
  expect(await clipboardOf(page)).toBe('## Who feeds the cat?\n\nTom, at tom@example.org\n');

  await see(bobs.page, 'Typed by its owner');
  await expectUsable(bobs.page);
  expect([...errors, ...bobs.errors]).toEqual([]);
}, 300_000);
