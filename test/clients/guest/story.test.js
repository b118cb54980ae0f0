// A guest's whole story, in order, in a phone's browser against the built bundle.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { launchBrowser, seriousAxeFindings } from '../../support/browser.js';
import { ask, openGuest, press, see } from '../../support/guests.js';
import { TestNode } from '../../support/node.js';

const MAP = randomBytes(1024 * 1024 + 5);
const HOSTILE = 'The canoe is <img src=x onerror=alert(1)> behind the <b>shed</b>.';
let alice, browser, link, mum, page;

const cards = async () => (await alice.call('inbox')).items;
async function answerCard(method, more) {
  await expect.poll(cards).toHaveLength(1);
  return alice.call(method, { id: (await cards())[0].id, ...more });
}
async function expectSound() {
  expect(await seriousAxeFindings(page)).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
}

beforeAll(async () => {
  const files = {
    'cabin/guide.md':
      '# Cabin\n\nThe spare key is under the blue flowerpot.\n\n## Heating the sauna\n\n1. Open the flue\n2. Light the stove\n3. Wait an hour\n',
    'cabin/canoe.txt': HOSTILE,
    'cabin/map.txt': 'The trail starts at the jetty.',
    'diary.md': 'The surprise party is on Friday.',
  };
  [alice, browser] = await Promise.all([
    TestNode.start({ files, labels: { cabin: 'friends' }, settings: { 'guests.listen': '127.0.0.1:0' } }),
    launchBrowser(),
  ]);
  ({ link } = JSON.parse((await alice.cli(['invite', '--guest', 'mum', '--json'])).stdout));
});
afterAll(() => Promise.all([browser?.close(), alice?.remove()]));
afterEach(() => expect(mum?.problems ?? []).toEqual([]));

test('the page is small, has an origin of its own, and cannot be framed', async () => {
  const { guestUrl, consoleUrl } = await alice.call('status');
  expect(new URL(link)).toMatchObject({ origin: guestUrl, pathname: '/', search: '' });
  expect(guestUrl).not.toBe(new URL(consoleUrl).origin);
  expect((await fetch(link)).headers.get('content-security-policy')).toMatch(
    /^default-src 'none'.*frame-ancestors 'none'/,
  );
  for (const path of ['/rpc', '/../cli.js', '/%2e%2e/cli.js'])
    expect((await fetch(guestUrl + path)).status).toBe(404);
  mum = await openGuest(browser, link);
  ({ page } = mum);
  await see(page, 'You are invited');
  const sizes = await page.evaluate(() =>
    performance.getEntries().map(({ transferSize }) => transferSize ?? 0),
  );
  expect(sizes.reduce((sum, size) => sum + size)).toSatisfy((bytes) => bytes > 50_000 && bytes < 200_000);
  await expectSound();
});

test('opening the link spends nothing, and a tap does, once', async () => {
  expect((await alice.call('invites.list')).invites).toMatchObject([{ guest: 'mum' }]);
  await press(page, 'Start asking');
  await see(page, 'Ask alice');
  expect(page.url()).not.toContain('#');
  expect((await alice.call('invites.list')).invites).toEqual([]);
  expect((await alice.call('peers.list')).peers).toMatchObject([
    { name: 'mum', level: 'friend', isGuest: true },
  ]);
  const other = await openGuest(browser, link);
  await press(other.page, 'Start asking');
  await see(other.page, 'This link has been used already');
  await other.context.close();
});

test('no script can read her keys', async () => {
  const exported = await page.evaluate(async () => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const { keys } = await done(
      (await done(indexedDB.open('keyval-store'))).transaction('keyval').objectStore('keyval').get('bond'),
    );
    return Promise.all(
      [keys.identity, keys.transport].map(({ privateKey }) =>
        crypto.subtle.exportKey('pkcs8', privateKey).catch(({ name }) => name),
      ),
    );
  });
  expect(exported).toEqual(['InvalidAccessError', 'InvalidAccessError']);
});

test('she gets answers with their sources, lists as lists, and notes as text', async () => {
  await (await ask(page, 'Where is the spare key?')).getByText('From cabin/guide.md').waitFor();
  await see(page, 'The spare key is under the blue flowerpot.');
  const steps = (await ask(page, 'How do I heat the sauna?')).locator('ol > li');
  await expect
    .poll(() => steps.allTextContents())
    .toEqual(['Open the flue', 'Light the stove', 'Wait an hour']);
  await (await ask(page, 'Where is the canoe?')).getByText(HOSTILE).waitFor();
  expect(await page.locator('article img, article b').count()).toBe(0);
  expect(await alice.audit()).toContainEqual(
    expect.objectContaining({ actor: 'peer', intent: 'summary.read', resources: ['cabin/canoe.txt'] }),
  );
  expect((await alice.call('disclosures', { peer: 'mum' })).disclosures).not.toEqual([]);
  await expectSound();
});

test('a question that finds nothing can be passed on, and the answer outlasts a reload and reaches both tabs', async () => {
  await (await ask(page, 'When is the surprise party?')).getByText("don't answer that").waitFor();
  await press(page, 'Pass the question to alice');
  await see(page, 'alice has your question');
  await page.reload();
  await see(page, 'alice has your question');
  const second = await mum.context.newPage();
  await second.goto(link);
  await answerCard('approve', { answer: 'No idea! The door code is 4821.' });
  for (const tab of [page, second]) await see(tab, 'No idea! The door code is [redacted].');
  await (await ask(second, 'Where does the trail start?')).getByText('at the jetty').waitFor();
  await see(page, 'at the jetty');
  await second.close();
});

test('she browses what is shared, and a passage waits for the owner', async () => {
  await press(page, 'Browse');
  const listing = page.locator('article').last();
  await expect
    .poll(() => listing.locator('summary').allTextContents())
    .toEqual(['cabin/canoe.txt', 'cabin/guide.md', 'cabin/map.txt']);
  await listing.getByText('cabin/guide.md').click();
  await press(page, 'Ask for a passage');
  const refused = await ask(page, 'sauna');
  await refused.getByText('alice needs to approve this first').waitFor();
  await expectSound();
  await answerCard('deny', { note: 'Ask me on Sunday.' });
  await refused.getByText('alice said no: Ask me on Sunday.').waitFor();
  await press(page, 'Ask for a passage');
  const allowed = await ask(page, 'spare key');
  await answerCard('approve');
  await allowed.getByText('blue flowerpot').waitFor();
});

test('she saves a file once it is approved', async () => {
  alice.write('cabin/map.txt', MAP.toString('hex'));
  await alice.indexed();
  await page.locator('summary', { hasText: /^cabin\/map/ }).click();
  await press(page, 'Ask for the file');
  await answerCard('approve');
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Save map.txt')]);
  expect(download.suggestedFilename()).toBe('map.txt');
  expect(readFileSync(await download.path(), 'utf8') === MAP.toString('hex')).toBe(true);
});

test('a question waits while the node is away, and she is still known after its key has changed', async () => {
  await alice.call('key.rotate');
  await alice.down();
  const waiting = await ask(page, 'Where is the spare key kept?');
  await see(page, "alice's computer is away");
  await alice.up();
  await waiting.getByText('blue flowerpot').waitFor();
  expect((await alice.audit()).filter(({ kind }) => kind === 'sent')).toEqual([]);
});

test('a new link keeps her rules and budget, and ends the old key', async () => {
  await alice.call('rules.add', { effect: 'deny', kind: 'read', pattern: 'cabin/canoe.txt', peer: 'mum' });
  const before = await alice.call('disclosures', { peer: 'mum' });
  const renewed = await alice.call('invite', { guest: 'mum' });
  await ask(page, 'Where is the spare key?');
  await see(page, 'You can no longer ask here');
  await mum.context.close();
  mum = await openGuest(browser, renewed.link);
  ({ page } = mum);
  await press(page, 'Start asking');
  await (await ask(page, 'Where is the canoe?')).getByText("don't answer that").waitFor();
  expect(await alice.call('disclosures', { peer: 'mum' })).toEqual(before);
  await (await ask(page, 'Where is the spare key?')).getByText('blue flowerpot').waitFor();
});

test('she is told when she has been removed', async () => {
  await alice.call('revoke', { peer: 'mum' });
  await page.reload();
  await see(page, 'alice has removed you');
  expect(await page.getByRole('textbox').count()).toBe(0);
  await expectSound();
});

test.each([
  ['#nuncio1abc', 'This link is not complete'],
  ['', 'Open the link that you were sent'],
])('the address with %j says what to do', async (hash, words) => {
  const { page: lost, context } = await openGuest(browser, new URL(`/${hash}`, link).href);
  expect(await lost.getByRole('alert').textContent()).toContain(words);
  await context.close();
});
