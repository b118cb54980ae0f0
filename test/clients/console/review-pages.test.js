import { readFileSync, renameSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { flawsOf, launchBrowser, openConsole } from '../../support/browser.js';
import { bond, removeAll, TestNode } from '../../support/node.js';

const HOSTILE_FILE = '<img src=x onerror=alert(1)>\u202Edm.md';
const logs = Array.from({ length: 105 }, (_, index) => [`logs/day-${index + 1}.bin`, 'x']);

let alice, bob, browser, page, opened;

beforeAll(async () => {
  const files = {
    'cabin/key.md': '# Key\n\nThe spare key is under the blue flowerpot.\n',
    [`cabin/${HOSTILE_FILE}`]: 'The sauna takes an hour to heat.\n',
    'cabin/for ann@example.org.md': 'The boat is in the shed.\n',
    'diary.md': 'Nobody may read about the surprise party.\n',
    'broken.pdf': 'not a PDF',
    ...Object.fromEntries(logs),
  };
  [alice, bob, browser] = await Promise.all([
    TestNode.start({ files }),
    TestNode.start({ name: 'bob' }),
    launchBrowser(),
  ]);
  await bond(alice, bob);
  opened = await openConsole(browser, alice, { hash: '/vault' });
  page = opened.page;
});

afterAll(() => Promise.all([browser?.close(), removeAll(alice, bob)]));

afterEach(() => expect([...opened.foreignRequests, ...opened.errors]).toEqual([]));

const button = (name, within = page) => within.getByRole('button', { name, exact: true });
const see = (text, within = page) => within.getByText(text).first().waitFor();
const visit = (name) => page.getByRole('link', { name, exact: true }).first().click();
const go = (hash) => page.evaluate((next) => (location.hash = next), hash);
const litStates = () =>
  page.locator('.state.lit').evaluateAll((states) => states.map((state) => state.dataset.state));

async function expectSound() {
  for (const [width, colorScheme] of [
    [360, 'dark'],
    [1280, 'light'],
  ]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    expect(await flawsOf(page)).toEqual([]);
  }
  expect(await page.locator('main img').count()).toBe(0);
  expect(await page.locator('main').textContent()).not.toContain('\u202E');
}

async function saved(name) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(name).click()]);
  return readFileSync(await download.path(), 'utf8');
}

test('the Vault page labels a folder', async () => {
  await see('1 failed');
  await button('cabin').press('Enter');
  await see('<img src=x onerror=alert(1)>');
  await button('Label of cabin: private').click();
  await page.getByLabel('Sensitivity').selectOption('friends');
  await see('bob', page.getByRole('dialog'));
  await expectSound();
  await button('Save the label').click();
  await see('Of its 3 documents, friends see 3');
  await button('Close').click();
  await button('Label of cabin/key.md: friends').waitFor();
  await Promise.all([see('own label'), see('inherited')]);
});

test('a closed folder shows its mix, and a label is removed after a preview', async () => {
  await alice.call('label', { path: 'cabin/key.md', sensitivity: 'private' });
  await button('cabin').click();
  await Promise.all([see('friends: 2'), page.getByText('private: 1', { exact: true }).waitFor()]);
  await expectSound();
  await button('cabin').click();
  await button('Label of cabin/key.md: private').click();
  await button('Remove its label…').click();
  await page.getByRole('row', { name: /bob.*asking a question.*refused becomes allowed/ }).waitFor();
  await expectSound();
  await button('Remove the label').click();
  await see('Now cabin/key.md is friends');
  await button('Close').click();
});

test("view-as shows the names that the friend's own node is given", async () => {
  await page.getByLabel('View as').selectOption({ label: 'bob' });
  await see('can draw answers from 3 documents');
  const { documents } = await bob.call('list', { peer: 'alice' });
  const redacted = documents.find(({ path }) => path.includes('for ')).path;
  await see(redacted.replace('cabin/', ''));
  expect(await page.locator('.vault-tree').innerText()).not.toMatch(/diary|ann@/);
  await expectSound();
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
  await see('Open: 4 documents');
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

test('a question that found nothing is shown, and can be tried again once it is written down', async () => {
  await bob.ask(alice, '=When is bin day? <img> \u202E');
  await page.reload();
  await see('When is bin day?');
  await expectSound();
  alice.write('cabin/bins.md', 'Bin day is Tuesday.');
  await alice.indexed();
  await button('Try it now').click();
  await see('It would be answered. cabin/bins.md');
});

test('a rule is made in plain words, with its errors beside their field', async () => {
  await bob.ask(alice, 'Where is the spare key?');
  await alice.call('rules.add', { effect: 'allow', kind: 'group', pattern: 'commits' });
  await visit('Rules');
  await see('git add, commit, merge');
  await page.getByLabel('About').selectOption('group');
  await page.getByLabel('Group').selectOption('commits');
  await expectSound();
  await page.getByLabel('About').selectOption({ label: 'Peers: reading in any way' });
  await page.getByLabel('Document or folder').fill('cabin/keys.md');
  await page.getByLabel('For', { exact: true }).selectOption({ label: 'bob' });
  await button('See what it changes').click();
  await page.locator('[name=pattern][aria-invalid=true]').waitFor();
  await page.getByLabel('Document or folder').fill('cabin/key.md');
  await button('See what it changes').click();
  await Promise.all([see('bob may not read “cabin/key.md”.'), see('bob: asked “Where is the spare key?”')]);
  await expectSound();
  await button('Save the rule').click();
  await page.getByRole('heading', { name: 'For peers' }).waitFor();
});

test('the Policy page opens on the latest refusal, and its link lands on the rule', async () => {
  await bob.call('quote', { peer: 'alice', path: 'cabin/key.md', question: 'Where is the key?' });
  await visit('Policy');
  await see('the reply was that nothing was found', page.locator('.verdict'));
  await page.locator('.state.last').waitFor();
  expect(await litStates()).toEqual(['deciding', 'not-found']);
  await expectSound();
  await visit('Show the rule');
  await expect
    .poll(() => page.locator('mark:focus').allInnerTexts())
    .toEqual(['bob may not read “cabin/key.md”.']);
});

test('the Policy page says what a peer can get, traces a made-up request, and draws every machine', async () => {
  await visit('Policy');
  await see('Show the rule');
  await page.getByLabel('What can this peer get?').selectOption({ label: 'bob' });
  await see('Asking a question: 4 freely, of 6 documents.');
  await page.getByText('What if someone asked').click();
  await page.getByLabel('What for').selectOption('file.read');
  await page.getByLabel('Document').fill('diary.md');
  await button('Find out').click();
  await see('label is stricter than the asker may see');
  await expectSound();
  for (const { name, states } of (await alice.call('review.machines')).machines.slice(1)) {
    await page.keyboard.press('Tab');
    await button(name).press('Enter');
    await page.getByRole('img', { name: `The ${name} machine` }).waitFor();
    expect(await page.locator('.state').count()).toBe(states.length);
  }
});

test('the audit follows a long run of requests to its last', async () => {
  await go('#/audit');
  for (let number = 1; number <= 8; number += 1) {
    await bob.ask(alice, `Is there a zeppelin ${number}?`);
    await page.getByText(`zeppelin ${number}?`).first().waitFor();
  }
});

test('the audit reads as sentences, and its filter outlives a renaming', async () => {
  await go('#/audit?peer=bob');
  await page.waitForURL(`**/audit?peer=${bob.id}`);
  await alice.call('peers.rename', { peer: bob.id, name: 'robert' });
  await Promise.all([
    see('You chose to rename bob to robert.'),
    see('robert asked “Where is the spare key?”'),
  ]);
  await button('Check the chain').click();
  await see('The chain verifies');
  await expectSound();
  await page.getByLabel('Document or folder').fill('cabin/key.md');
  await button('Filter').click();
  await expect.poll(() => page.locator('[data-record]').count()).toBe(2);
  await page.getByText('Exactly what left', { exact: true }).first().click();
  await see('blue flowerpot', page.locator('details[open]'));
  await visit('Why?');
  await page.locator('.state.last[data-state=answered]').waitFor();
});

test("a date is a day in the browser's time zone", async () => {
  const { time } = (await alice.audit()).at(0);
  // Far enough from UTC, one way or the other, that the date there is another.
  const timezoneId = new Date(time).getUTCHours() < 11 ? 'Pacific/Pago_Pago' : 'Pacific/Kiritimati';
  const session = await opened.context.newCDPSession(page);
  await session.send('Emulation.setTimezoneOverride', { timezoneId });
  const day = new Date(time).toLocaleDateString('sv', { timeZone: timezoneId });
  await go(`#/audit?since=${day}&until=${day}`);
  await page.locator('[data-record="1"]').waitFor();
  await go(`#/audit?since=${time.slice(0, 10)}&until=${time.slice(0, 10)}`);
  await page.locator('[data-record="1"]').waitFor({ state: 'detached' });
});

test('the whole filtered list is exported, older pages load, and a checkpoint is saved', async () => {
  const input = { peer: bob.id, level: 'friend' };
  await Promise.all(Array.from({ length: 1010 }, () => alice.call('peers.set', input)));
  await go(`#/audit?peer=${bob.id}`);
  await button('Show older records').click();
  await expect.poll(() => page.locator('[data-record]').count()).toBe(100);
  const records = await alice.audit({ peer: bob.id });
  expect(JSON.parse(await saved('Export as JSON'))).toMatchObject(records);
  const rows = parse(await saved('Export as CSV'), { bom: true, columns: true });
  expect(rows.map(({ sequence }) => Number(sequence))).toEqual(records.map(({ sequence }) => sequence));
  expect(rows.map(({ sentence }) => sentence).join()).toContain(String.raw`=When is bin day? <img> \u202e`);
  expect(rows[0].peerName).toBe('robert');
  expect(rows.flatMap(Object.values).filter((cell) => /^[=+@-]/.test(cell))).toEqual([]);
  const checkpoint = JSON.parse(await saved('Save a checkpoint'));
  expect(await alice.call('audit.verify', { checkpoint })).toMatchObject({
    signedThrough: checkpoint.sequence,
  });
});

test('a missing vault is said to be missing, and comes back', async () => {
  renameSync(alice.vault, `${alice.vault}-away`);
  await visit('Vault');
  await see('is missing');
  await alice.indexed();
  await expectSound();
  // It comes back with the press. Any sooner, the page's own refresh could take the button away.
  await page.route('**/rpc', (route) => {
    if (route.request().postDataJSON().method === 'vault.status')
      renameSync(`${alice.vault}-away`, alice.vault);
    return route.continue();
  });
  await button('Look again').click();
  await button('Label of cabin: friends, open').waitFor();
});
