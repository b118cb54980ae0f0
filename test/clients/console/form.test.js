import { afterAll, beforeAll, expect, test } from 'vitest';
import { flawsOf, launchBrowser, openConsole } from '../../support/browser.js';
import { TestNode } from '../../support/node.js';

let node, browser;

beforeAll(async () => {
  [node, browser] = await Promise.all([TestNode.start(), launchBrowser()]);
});
afterAll(() => Promise.all([browser?.close(), node?.remove()]));

test('an error stands beside its field, in plain words, and what was typed stays', async () => {
  const { page, errors } = await openConsole(browser, node, { hash: '/triggers', width: 360, isPhone: true });
  await page.getByRole('button', { name: /a trigger/ }).click();
  const name = page.getByLabel('Name', { exact: true });
  const save = page.getByRole('dialog').locator('[type=submit]');
  const fault = () => page.locator('.field:has([aria-invalid=true]:focus)').getByRole('alert').innerText();
  await save.click();
  await expect.poll(fault).toBe('Fill this in.');
  await name.fill('Not a name!');
  await page.locator('[name=source]').selectOption('github');
  await page.locator('[name=note]').fill('Something happened.');
  await save.click();
  await expect.poll(fault).toBe('May hold letters, digits, - and _.');
  expect(await flawsOf(page)).toEqual([]);
  expect(errors).toEqual([]);
  await name.fill('news');
  await save.click();
  await expect
    .poll(async () => (await node.call('triggers.list')).triggers)
    .toMatchObject([{ name: 'news' }]);
});
