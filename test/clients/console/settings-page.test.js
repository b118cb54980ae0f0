import { cpSync, existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { flawsOf, launchBrowser, openConsole } from '../../support/browser.js';
import { PASSPHRASE, TestNode } from '../../support/node.js';
import { openPage } from './support.js';

let alice, browser, page;

beforeAll(async () => {
  [alice, browser] = await Promise.all([
    TestNode.start({ files: { 'bread.md': 'Rye bread needs a long rise.' }, labels: { '.': 'friends' } }),
    launchBrowser(),
  ]);
  ({ page } = await openConsole(browser, alice, { width: 360, hash: '/settings' }));
});
afterAll(() => Promise.all([browser?.close(), alice?.remove()]));

const press = (name) => page.getByRole('button', { name, exact: true }).click();
const visit = (name) => openPage(page, name);
const valueOf = async (key) => (await alice.call('config.get', { key })).value;
const problemBeside = (label) => page.locator('.field', { hasText: label }).getByRole('alert').textContent();

async function submit(label, text) {
  await page.getByLabel(label).fill(text);
  await page.getByLabel(label).press('Enter');
}

test('each setting has words and the control of its type, and an error stands beside it', async () => {
  await page.getByLabel('Remove contact details').uncheck();
  await submit('Share of a document', '140');
  expect(await problemBeside('Share of a document')).toContain('This must be at most 100.');
  const text = await page.locator('main').innerText();
  const keys = (await alice.call('config.get')).settings.map(({ key }) => key);
  expect(keys.filter((key) => key.includes('.') && text.includes(key))).toEqual([]);
  expect(await flawsOf(page)).toEqual([]);
  await submit('Share of a document', '40');
  await expect.poll(() => valueOf('redact.contacts')).toBe(false);
  expect(await valueOf('limits.disclosurePercent')).toBe(40);
  expect(await page.getByLabel('What agents may read').locator('option').count()).toBeGreaterThan(2);
});

test('backups are scheduled here, and every page says when they fail', async () => {
  const folder = join(alice.folder, 'scheduled');
  const section = page.locator('section', { hasText: 'Scheduled backups' });
  await section.getByText('Choose a folder for them').click();
  await section.getByLabel('Backup folder').fill(folder);
  await section.getByLabel('Your passphrase').fill(PASSPHRASE);
  await press('Back up to this folder');
  await section.getByText(/\.nuncio$/).waitFor();
  renameSync(folder, `${folder}.away`);
  await press('Back up now');
  const fault = page.getByRole('alert').filter({ hasText: 'Backups are failing: their folder is missing.' });
  await fault.waitFor();
  expect(await flawsOf(page)).toEqual([]);
  await press('End the schedule');
  await page.getByRole('dialog').getByRole('button', { name: 'End the schedule' }).click();
  await fault.waitFor({ state: 'detached' });
  expect((await alice.call('backups.status')).schedule).toBeNull();
});

test('the vault moves while the node runs: the same notes keep their labels, and others are private', async () => {
  const [moved, other] = ['moved', 'other'].map((name) => join(alice.folder, name));
  cpSync(alice.vault, moved, { recursive: true });
  mkdirSync(other);
  writeFileSync(join(other, 'diary.md'), 'The spare key is under the blue pot.');
  const moveTo = async (folder) => {
    await submit("The vault's folder", folder);
    await press('Save anyway');
  };
  const progress = () => alice.call('progress');
  await moveTo(join(alice.folder, 'missing'));
  expect(await problemBeside("The vault's folder")).toContain('is not a folder');
  await moveTo(moved);
  await expect.poll(progress).toMatchObject({ vault: moved, documents: 1, shared: 1 });
  await page.getByRole('button', { name: 'Saved' }).nth(1).waitFor();
  await moveTo(other);
  const answer = () => alice.ask('self', 'Where is the spare key?').then(JSON.stringify, String);
  await expect.poll(answer).toContain('blue pot');
  expect(await progress()).toMatchObject({ vault: other, documents: 1, shared: 0 });
});

test('a backup and a new key need the passphrase itself', async () => {
  const out = join(alice.folder, 'alice.nuncio');
  const withoutPassphrase = await page.evaluate(async () => {
    const headers = { authorization: `Bearer ${localStorage.getItem('nuncio.token')}` };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'key.rotate' });
    return (await fetch('/rpc', { method: 'POST', headers, body })).json();
  });
  expect(withoutPassphrase.error.data.code).toBe('owner-only');
  await press('Make a backup…');
  await page.getByLabel('File', { exact: true }).fill(out);
  await submit('Your present passphrase', 'not the passphrase');
  await page.getByRole('dialog').getByRole('alert').waitFor();
  expect([existsSync(out), await flawsOf(page)]).toEqual([false, []]);
  await submit('Your present passphrase', PASSPHRASE);
  await page.getByText('The backup is in').waitFor();
  expect(existsSync(out)).toBe(true);
  await press('Close');

  await press('Replace the key…');
  await submit('Your present passphrase', PASSPHRASE);
  await page.getByText('The node has a new key').waitFor();
  await press('Close');
});

test('a queue server that cannot be used is refused on the page', async () => {
  await page.getByText('Use a queue server').click();
  await page.getByLabel('Address', { exact: true }).fill('no address');
  await press('Use this server');
  await page.locator('details').getByRole('alert').waitFor();
  expect([await flawsOf(page), (await alice.call('queue.status')).server]).toEqual([[], null]);
});

test('a token is made, listed and revoked', async () => {
  await visit('devices');
  await submit('Token name', 'laptop');
  expect(await page.getByRole('dialog').locator('pre').textContent()).toMatch(/^nuncio_/);
  expect(await flawsOf(page)).toEqual([]);
  await press('Close');
  await page.getByRole('row', { name: 'laptop' }).getByRole('button', { name: 'Revoke' }).click();
  await expect.poll(async () => (await alice.call('tokens.list')).tokens).toEqual([]);
});

test('a new passphrase signs the browser out; Home speaks in words, and not of a node that was stopped', async () => {
  await (await alice.connectAsAgent()).call('rules.add', { effect: 'deny', kind: 'command', pattern: 'rm' });
  await visit('settings');
  await press('Change the passphrase…');
  await page.getByLabel('Your present passphrase').fill(PASSPHRASE);
  await page.getByLabel('New passphrase').fill('a wholly new phrase');
  await submit('Once more', 'a wholly new phrase');
  await page.getByLabel('Passphrase', { exact: true }).fill('a wholly new phrase');
  await press('Sign in');
  await page.getByRole('heading', { name: 'Upkeep' }).waitFor();

  await visit('home');
  await page.getByText('Agents were allowed to add a rule: 1 time.').waitFor();
  await page.getByText('Reading your notes').waitFor();
  expect(await flawsOf(page)).toEqual([]);
  await visit('settings');
  await press('Stop the node…');
  await press('Stop it');
  await alice.ended;
  await visit('home');
  await page.getByText('The node cannot be reached.').waitFor();
  expect(await page.getByText('Reading your notes').count()).toBe(0);
});
