import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openConsole, seriousAxeFindings } from '../../support/browser.js';
import { TestNode } from '../../support/node.js';
import { openPage } from './support.js';

let alice, agent, browser, workspace, phone;

beforeAll(async () => {
  [alice, browser] = await Promise.all([
    TestNode.start({ files: { 'notes/a.md': 'A note.' } }),
    launchBrowser(),
  ]);
  workspace = join(alice.folder, 'shop');
  mkdirSync(workspace);
  await alice.call('workspaces.add', { path: workspace });
  await alice.call('rules.add', { effect: 'allow', kind: 'command', pattern: 'echo' });
  agent = await alice.connectAsAgent();
  phone = await openConsole(browser, alice, { width: 375 });
});
afterAll(() => Promise.all([browser?.close(), alice?.remove()]));

const raise = async (action) =>
  (await agent.call('toolcall.decide', { agent: 'claude', cwd: workspace, actions: [action] })).card;
const command = (text) => raise({ type: 'command', text });
const cardOf = (id) => phone.page.locator(`[data-card="${id}"]`);
const stateOf = async (id) =>
  (await alice.call('inbox', { all: true })).items.find((card) => card.id === id).state;
const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
const goTo = (name) => openPage(phone.page, name);

test('a new node shows its next step, and can be paused and resumed', async () => {
  await phone.page.getByRole('link', { name: 'Label a folder' }).waitFor();
  await phone.page.getByRole('button', { name: 'Pause everything' }).click();
  await expect.poll(async () => (await alice.call('status')).isPaused).toBe(true);
  await phone.page.getByRole('button', { name: 'Resume' }).click();
  await expect.poll(async () => (await alice.call('status')).isPaused).toBe(false);
});

test('on a phone, all of a 2,000-character command can be read, with the part that needs approval marked', async () => {
  await goTo('inbox');
  const text = `echo ${'x'.repeat(1980)} && git push`;
  const card = cardOf(await command(text));
  expect(await card.locator('pre').first().textContent()).toBe(text);
  expect(await card.locator('mark').allTextContents()).toEqual(['git push']);
  expect(await overflows(phone.page)).toBe(false);
  await card.getByRole('button', { name: 'Allow for longer…' }).click();
  expect(await phone.page.getByRole('dialog').textContent()).toMatch(/Agents may run .*git push/);
  await phone.page.getByRole('button', { name: 'Always' }).click();
  await card.waitFor({ state: 'detached' });
  expect((await alice.call('rules.list')).rules.at(-1)).toMatchObject({ pattern: 'git push', expires: null });
});

test('a card that arrives while the owner types takes no focus, moves no button, and Enter decides nothing', async () => {
  const first = await command('make one');
  const button = cardOf(first).getByRole('button', { name: 'Approve once' });
  // The card before has just left, so presses are ignored for a moment.
  await expect
    .poll(async () => {
      await cardOf(first).getByRole('button', { name: 'Deny with a note…' }).dispatchEvent('click');
      return phone.page.getByRole('dialog').count();
    })
    .toBe(1);
  await phone.page.getByRole('textbox').fill('Not');
  const placeOf = () => button.evaluate((element) => element.getBoundingClientRect().top + scrollY);
  const before = await placeOf();
  const second = await command('make two');
  await cardOf(second).waitFor();
  await phone.page.keyboard.press('Enter');
  await phone.page.keyboard.type('now');
  expect(await placeOf()).toBe(before);
  expect([await stateOf(first), await stateOf(second)]).toEqual(['pending', 'pending']);
  await phone.page.getByRole('dialog').getByRole('button', { name: 'Deny', exact: true }).click();
  await cardOf(first).waitFor({ state: 'detached' });
  expect((await agent.call('wait', { request: first })).note).toBe('Not\nnow');

  await alice.call('deny', { id: second });
  await cardOf(second).waitFor({ state: 'detached' });
});

test("a write shows its diff, and an agent's text stays text", async () => {
  writeFileSync(join(workspace, '.env'), 'PORT=1\n');
  const card = cardOf(
    await raise({ type: 'write', path: '.env', content: '<img src=//example.invalid/x>\u202E\n' }),
  );
  expect(await card.locator('.removed').textContent()).toBe('-PORT=1');
  expect(await card.locator('.added').textContent()).toBe(String.raw`+<img src=//example.invalid/x>\u202e`);
});

test('a rule is previewed and saved, a setting changed and a trigger drafted', async () => {
  const { page } = phone;
  await goTo('rules');
  await page.getByLabel('Document or folder').fill('notes');
  await page.getByRole('button', { name: 'See what it changes' }).click();
  await page.getByRole('button', { name: 'Save the rule' }).click();
  await expect.poll(async () => (await alice.call('rules.list')).rules.at(-1).pattern).toBe('notes');

  await goTo('settings');
  await page.getByLabel('Share of a document').fill('40');
  await page.keyboard.press('Enter');
  await expect
    .poll(async () => (await alice.call('config.get', { key: 'limits.disclosurePercent' })).value)
    .toBe(40);

  await goTo('triggers');
  await page.getByRole('button', { name: 'Draft a trigger' }).click();
  await page.locator('[name=name]').fill('reviews');
  await page.locator('[name=source]').selectOption('github');
  await page.locator('[name=note]').fill('New: {{pull_request.title}}');
  await page.getByRole('button', { name: 'Save the draft' }).click();
  await page.getByRole('heading', { name: 'reviews' }).waitFor();
});

test.each([
  [375, 'dark'],
  [1280, 'light'],
])(
  'at %i px in %s, no page overflows, has a serious axe finding or asks another host',
  async (width, colorScheme) => {
    const { page, foreignRequests, errors } = await openConsole(browser, alice, { width, colorScheme });
    for (const name of ['Home', 'Inbox', 'Rules', 'Runs', 'Tools', 'Triggers', 'Settings']) {
      await page.evaluate((hash) => (location.hash = hash), `#/${name.toLowerCase()}`);
      await page.getByRole('heading', { level: 1, name }).waitFor();
      await page.locator('main :is(.panel, .empty)').first().waitFor();
      expect([name, await seriousAxeFindings(page), await overflows(page)]).toEqual([name, [], false]);
    }
    expect([...foreignRequests, ...phone.foreignRequests, ...errors]).toEqual([]);
  },
);
