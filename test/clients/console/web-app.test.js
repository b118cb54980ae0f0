import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cardFrom } from '../../features/access/support.js';
import { consoleToken, launchProfile } from '../../support/browser.js';
import { TestNode } from '../../support/node.js';

let alice, agent, profile;

async function openTab({ isHidden }) {
  const page = await profile.newPage();
  // A browser without a screen shows and focuses every tab.
  await page.addInitScript((hidden) => {
    Object.defineProperty(document, 'hidden', { value: hidden, writable: true });
    document.hasFocus = () => !document.hidden;
  }, isHidden);
  await page.goto(`${alice.status.consoleUrl}/#/inbox`);
  await page.getByText('Nothing waits for you.').waitFor();
  return page;
}

const notificationsIn = (page) =>
  page.evaluate(async () => {
    const worker = await navigator.serviceWorker.getRegistration();
    return ((await worker?.getNotifications()) ?? []).map(({ title, body }) => `${title}: ${body}`);
  });

beforeAll(async () => {
  alice = await TestNode.start();
  [agent, profile] = await Promise.all([
    alice.connectAsAgent(),
    launchProfile(join(alice.folder, 'profile')),
  ]);
  await profile.grantPermissions(['notifications']);
  await profile.addInitScript(
    (token) => location.protocol === 'http:' && localStorage.setItem('nuncio.token', token),
    await consoleToken(alice),
  );
});
afterAll(async () => {
  await profile?.close();
  await alice?.remove();
});

test('Chromium finds nothing against installing it', async () => {
  await using page = await openTab({ isHidden: false });
  const session = await profile.newCDPSession(page);
  expect(await session.send('Page.getAppManifest')).toMatchObject({ errors: [] });
  await expect.poll(() => session.send('Page.getInstallabilityErrors')).toEqual({ installabilityErrors: [] });
  await page.goto(`${alice.status.consoleUrl}/health`);
  expect((await session.send('Page.getInstallabilityErrors')).installabilityErrors).not.toEqual([]);
});

test('seven hidden tabs all load, and a card raises a notification that goes with it', async () => {
  const tabs = [];
  while (tabs.length < 7) tabs.push(await openTab({ isHidden: true }));
  const last = tabs.at(-1);
  const id = await cardFrom(agent.call('invite', { level: 'friend' }));
  await expect.poll(() => notificationsIn(last)).toEqual(['Nuncio: Something waits for you.']);

  await last.evaluate(() => {
    document.hidden = false;
    document.dispatchEvent(new Event('visibilitychange'));
  });
  await last.getByRole('button', { name: 'Approve once' }).click();
  await last.getByRole('img', { name: 'The invite as a QR code' }).waitFor();
  await last.locator(`[data-card="${id}"]`).waitFor({ state: 'detached' });
  await expect.poll(() => notificationsIn(last)).toEqual([]);
});
