import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openConsole, seriousAxeFindings } from '../../support/browser.js';
import { bond, removeAll, TestNode } from '../../support/node.js';

let alice, bob, browser, sequence;

beforeAll(async () => {
  const files = {
    'recipes/bread.md': 'Sourdough bread bakes for forty minutes.',
    'diary/may.md': 'The safe is behind the painting.',
  };
  [alice, bob, browser] = await Promise.all([
    TestNode.start({ files, labels: { recipes: 'friends' } }),
    TestNode.start({ name: 'bob' }),
    launchBrowser(),
  ]);
  await Promise.all([bond(alice, bob), alice.indexed()]);
  await bob.ask('alice', 'How long does sourdough bread bake?');
  ({ sequence } = (await alice.audit()).findLast((record) => record.responseType === 'summary'));
});
afterAll(() => Promise.all([browser?.close(), removeAll(alice, bob)]));

const litStates = (page) =>
  page.locator('.state.lit').evaluateAll((states) => states.map((state) => state.dataset.state));

test('a linked record lights up its path, counts follow the node, and every machine is drawn', async () => {
  const { page, foreignRequests, errors } = await openConsole(browser, alice, {
    hash: `/policy?record=${sequence}`,
  });
  await page.locator('.state.last[data-state=answered]').waitFor();
  expect(await litStates(page)).toEqual([
    'deciding',
    'allow',
    'retrieving',
    'answering',
    'disclosing',
    'answered',
  ]);
  expect(await page.locator('.arrow.lit').count()).toBe(5);
  expect(await page.locator('.verdict').innerText()).toContain('the default for the level friend');
  expect(await seriousAxeFindings(page)).toEqual([]);

  await bob.ask('alice', 'Where is the safe?');
  await page.locator('[data-state=not-found] .count').waitFor();
  for (const { name, states } of (await alice.call('review.machines')).machines.slice(1)) {
    await page.keyboard.press('Tab');
    await page.getByRole('button', { name, exact: true }).press('Enter');
    await page.getByRole('img', { name: `The ${name} machine` }).waitFor();
    expect(await page.locator('.state').count()).toBe(states.length);
  }
  expect({ foreignRequests, errors }).toEqual({ foreignRequests: [], errors: [] });
});

test('a made-up request is traced on a dark phone, and only the frames scroll sideways', async () => {
  const { page, foreignRequests, errors } = await openConsole(browser, alice, {
    hash: '/policy',
    width: 375,
    colorScheme: 'dark',
  });
  await page.getByLabel('Operation').selectOption('file.read');
  await page.getByLabel('Who asks').selectOption({ label: 'bob' });
  await page.getByLabel('Document').fill('diary/may.md');
  await page.getByLabel('Document').press('Enter');
  await page.locator('.state.last').waitFor();
  expect(await litStates(page)).toEqual(['deciding', 'not-found']);
  expect(await page.locator('.verdict').innerText()).toContain("above the asker's ceiling");
  expect(await page.getByRole('row', { name: 'diary' }).getByText('nothing').count()).toBe(5);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  expect(await seriousAxeFindings(page)).toEqual([]);
  expect({ foreignRequests, errors }).toEqual({ foreignRequests: [], errors: [] });
});
