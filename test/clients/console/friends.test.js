import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { flawsOf, launchBrowser, openConsole } from '../../support/browser.js';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { arrivedAt } from './support.js';

const HOSTILE = '<img src=x onerror=alert(1)>\u202E';
const FILM = randomBytes(2_500_000);
const DAYS = Array.from({ length: 90 }, (_, day) => `## Entry ${day}\n\nNothing happened at all.\n`);

let alice, bob, carol, browser, page, opened;

beforeAll(async () => {
  [alice, bob, carol, browser] = await Promise.all([
    TestNode.start({
      files: {
        'key.md': `# Cabin\n\n${DAYS.join('\n')}\n## Key\n\nThe spare key is under the blue flowerpot.\n`,
        'sauna.md': 'The sauna takes an hour to heat.\n',
        'map.bin': 'a raw file',
      },
      labels: { '.': 'friends' },
    }),
    TestNode.start({
      name: 'bob',
      files: {
        'bread.md': 'Bake the rye bread for fifty minutes. Let it cool on a rack.\n',
        [`${HOSTILE}.md`]: 'Soak the beans overnight.\n',
        'film.bin': FILM,
      },
      labels: { '.': 'friends' },
    }),
    TestNode.start({ name: 'carol' }),
    launchBrowser(),
  ]);
  opened = await openConsole(browser, alice, { hash: '/peers' });
  page = opened.page;
});

afterAll(() => Promise.all([browser?.close(), removeAll(alice, bob, carol)]));
afterEach(() => expect([...opened.foreignRequests, ...opened.errors]).toEqual([]));

const button = (name, within = page) => within.getByRole('button', { name, exact: true });
const see = (text, within = page) => within.getByText(text).first().waitFor();
const visit = (name, within = page) => within.getByRole('link', { name, exact: true }).first().click();
const panel = (name) => page.locator('section', { has: page.getByRole('heading', { name, exact: true }) });
const dialog = () => page.getByRole('dialog').last();
const cardAt = async (node) => (await node.call('inbox')).items[0];
const outcomeOfBobs = async () => (await bob.ask(alice, 'Where is the spare key?')).outcome;

async function answerCard(node, method = 'approve', input = {}) {
  await expect.poll(() => cardAt(node), { timeout: 20_000 }).toBeDefined();
  await node.call(method, { id: (await cardAt(node)).id, ...input });
}

async function expectSound() {
  for (const width of [360, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    expect(await flawsOf(page)).toEqual([]);
  }
  expect(await page.locator('main img').count()).toBe(0);
  expect(await page.locator('main').textContent()).not.toContain('\u202E');
}

async function ask(label, question) {
  await arrivedAt(page, 'ask');
  await page.getByLabel('Whom').selectOption({ label });
  await page.getByLabel('Question').fill(question);
  await page.keyboard.press('Enter');
}

/** Makes an invite in the open dialog, and has the node use it. */
async function invite(node) {
  await button('Make the invite').click();
  return node.call('join', { invite: await page.getByRole('textbox', { name: 'The invite' }).inputValue() });
}

test('an invite makes a bond, which appears by itself', async () => {
  await see('No bonds yet');
  await button('Invite a friend').click();
  const { peer } = await invite(bob);
  await page.getByRole('img', { name: 'The invite as a QR code' }).waitFor();
  await Promise.all([
    see('can draw answers from 2 documents'),
    see('can be reached from outside your network'),
  ]);
  await expectSound();
  await button('Close').click();
  await see(peer.checkCode);
});

test("a source in the owner's answer opens its note at that place", async () => {
  await visit('Ask');
  await ask('My vault', '<img> Where is the spare key? \u202E');
  await page.getByRole('button', { name: /^key\.md/ }).click();
  const mark = page.locator('mark', { hasText: 'blue flowerpot' });
  await mark.waitFor();
  await expect.poll(async () => (await mark.boundingBox()).y).toBeLessThan(800);
  expect(await page.locator('mark').count()).toBe(1);
  await expectSound();
  await button('Earlier').click();
  await see('Entry 45');
  await button('Close').click();
  const agent = await alice.connectAsAgent();
  await expect(agent.call('vault.read', { path: 'key.md' })).rejects.toMatchObject({ code: 'owner-only' });
  await expect(alice.call('vault.read', { path: 'map.bin' })).rejects.toMatchObject({ code: 'not-found' });
});

test("a friend's answer that waited appears, and its source opens the passage", async () => {
  const { rule } = await bob.call('rules.add', { effect: 'ask', kind: 'summary.read', pattern: '.' });
  await ask('All my peers', 'How long do I bake the rye bread?');
  await see('It waits for their word');
  await answerCard(bob);
  await see('fifty minutes');
  await bob.call('rules.remove', { id: rule.id });
  await page.reload();
  await page.getByText('How long do I bake the rye bread?').click();
  await page.getByRole('button', { name: /^bread\.md/ }).click();
  await button('Ask for the passage').click();
  await answerCard(bob);
  await see('Let it cool on a rack', dialog());
  await expectSound();
  await button('Close').click();
});

test('a list that needs approval outlasts a reload, and a file is saved whole after one', async () => {
  const { rule } = await bob.call('rules.add', { effect: 'ask', kind: 'metadata.read', pattern: '.' });
  await visit('bob');
  await see('It waits for their word');
  await answerCard(bob);
  await button('Ask for bread.md').waitFor();
  await page.getByLabel('Its path in their vault').fill('film.bin');
  await button('Ask for it').click();
  await see('pending', panel('Files that you asked for'));
  await answerCard(bob);
  await page.reload();
  await see('<img src=x onerror=alert(1)>');
  expect(await cardAt(bob)).toBeUndefined();
  await bob.call('rules.remove', { id: rule.id });
  await page.getByText('film.bin').click();
  const [download] = await Promise.all([page.waitForEvent('download'), button('Save the file').click()]);
  expect(download.suggestedFilename()).toBe('film.bin');
  expect(readFileSync(await download.path()).equals(FILM)).toBe(true);
  await expectSound();
});

test('a file that changed after its approval is not saved, and can be asked for again', async () => {
  await button('Ask for bread.md').click();
  await button('Ask for the file').click();
  await answerCard(bob);
  await button('Save the file', dialog()).waitFor();
  bob.write('bread.md', 'Buy the rye bread.\n');
  await bob.indexed();
  await button('Save the file', dialog()).click();
  await see('can no longer be fetched');
  await button('Ask again').click();
  await answerCard(bob, 'deny', { note: 'Not this one.' });
  await see('Not this one.');
  await button('Close').click();
});

test('what a peer has been told is whole, through renames, a deletion and an archive', async () => {
  const approved = async (asking, method = 'approve', input = {}) => {
    const { request } = await asking;
    await answerCard(alice, method, input);
    return bob.call('wait', { request });
  };
  const peer = 'alice';
  await outcomeOfBobs();
  await bob.call('list', { peer });
  await approved(bob.call('quote', { peer, path: 'sauna.md', question: 'How long to heat?' }));
  const { request } = await approved(bob.call('file.request', { peer, path: 'map.bin' }));
  for (let times = 0; times < 2; times += 1) await bob.call('file.chunk', { request, index: 0 });
  await approved(bob.call('pass', { peer, question: 'Who has the boat?' }), 'approve', {
    answer: 'Uncle Olaf.',
  });
  await approved(bob.call('file.request', { peer, path: 'key.md' }), 'deny', { note: 'Ask on Sunday.' });
  const manifest = { name: 'dice', description: 'Rolls.', input: {}, output: {} };
  const { tool } = await alice.call('tools.add', { manifest, code: 'export default () => ({ rolled: 4 });' });
  await alice.call('tools.enable', { name: tool.name });
  await approved(bob.call('task', { peer, tool: 'dice', input: {} }));
  const { files } = await alice.call('audit.archive', { keep: 1 });
  mkdirSync(join(alice.vault, 'cabin'));
  renameSync(join(alice.vault, 'key.md'), join(alice.vault, 'cabin/door.md'));
  renameSync(join(alice.vault, 'map.bin'), join(alice.vault, 'chart.bin'));
  rmSync(join(alice.vault, 'sauna.md'));
  await alice.indexed();
  await alice.call('peers.rename', { peer: 'bob', name: 'robert' });

  await visit('Peers');
  await visit('What they have been told');
  const row = (name) => page.getByRole('row').filter({ hasText: name });
  await see('What robert has been told');
  await see('was key.md', row('cabin/door.md'));
  await see('all of it, unredacted', row('chart.bin'));
  await see('no longer there', row('sauna.md'));
  const said = [
    'blue flowerpot',
    '2 names',
    'an hour to heat',
    'fetched 10 of 10 bytes',
    'Uncle Olaf.',
    'Ask on Sunday.',
    '"rolled": 4',
  ];
  for (const text of said) await see(text);
  expect(await page.getByText('A request for their file').count()).toBe(3);
  await expectSound();
  await button('cabin/door.md').click();
  await page.getByText('Uncle Olaf.').waitFor({ state: 'detached' });
  await see('blue flowerpot');

  const newest = await alice.call('told', { peer: 'robert', last: 1 });
  const older = await alice.call('told', { peer: 'robert', last: 1, before: newest.messages[0].sequence });
  expect([newest.hasOlder, newest.messages[0].way, older.messages[0].way]).toEqual([true, 'tool', 'denial']);
  expect((await alice.cli(['told', 'robert'])).stdout).toContain('sauna.md (gone)');

  rmSync(files[0]);
  await button('Refresh').click();
  await see('This is not all');
  await see('no longer there', row('sauna.md'));
});

test('a peer who is blocked and then revoked has a way back', async () => {
  const manage = async (name) => {
    await button('Manage').click();
    await button(name).click();
  };
  await visit('Peers');
  await manage('Block');
  await button('Unblock').click();
  await dialog().getByLabel('Level').selectOption('trusted');
  await expectSound();
  await button('Unblock', dialog()).click();
  await see('trusted', panel('robert').locator('dl'));
  await manage('Block');
  await see('You blocked them');
  await manage('Revoke');
  expect((await alice.call('peers.list')).peers).toHaveLength(1);
  await button('Revoke', page.getByRole('dialog', { name: 'Revoke' })).click();
  await see('Not bonded');
  expect(await panel('robert').locator('.badge').allTextContents()).toEqual(['blocked', 'revoked']);
  await expectSound();
  await button('Unblock').click();
  await button('Send a new invite').click();
  expect(await outcomeOfBobs()).toBe('denied');
  await invite(bob);
  await panel('robert').getByText('bonded', { exact: true }).waitFor();
  expect((await bob.call('list', { peer: 'alice' })).outcome).toBe('answered');
});

test('a bond that the other side ended says so, and is made again', async () => {
  await bob.call('revoke', { peer: 'alice' });
  await page.reload();
  await see('ended by them');
  expect(await page.getByRole('link', { name: 'Ask them' }).count()).toBe(0);
  expect((await alice.cli(['peers'])).stdout).toContain('ended by them');
  await expectSound();
  await visit('Ask');
  await ask('robert', 'Where do I buy the rye bread?');
  await visit('See the way back');
  await button('Use their invite').click();
  await dialog()
    .getByRole('textbox')
    .fill((await bob.call('invite')).invite);
  await button('Join').click();
  await see('Bonded with');
  await button('Close').click();
  await page.getByRole('link', { name: 'Ask them' }).waitFor();
  expect((await alice.ask('robert', 'Where do I buy the rye bread?')).outcome).toBe('answered');
});

test('a friend is introduced to another, whose new bond is not taken for an ended one', async () => {
  await bond(alice, carol);
  await panel('carol').waitFor();
  await button('Introduce', panel('robert')).click();
  await page.getByLabel('To whom').selectOption({ label: 'carol' });
  await button('Make the referral').click();
  const referral = await page.getByLabel('The referral').inputValue();
  await expectSound();
  await button('Close').click();
  const { request } = await bob.call('knock', { address: carol.address, referral });
  expect((await cardAt(carol)).summary).toContain('referred by alice');
  await answerCard(carol);
  await bob.call('wait', { request });
  expect((await carol.call('peers.list')).peers.map(({ refusedSince }) => refusedSince)).toEqual([
    null,
    null,
  ]);
});

test('reach says the next step, and relays are used, served and dropped', async () => {
  await see('Friends outside this network cannot reach this node.');
  await page.getByLabel('Friend', { exact: true }).selectOption({ label: 'carol' });
  await button('Use as a relay').click();
  await see('Its owner must turn on relaying');
  await see('See what the relay lacks');
  await carol.call('relay.serve');
  await see('working', panel('Relays'));
  await button('Relay for friends').click();
  await see('Using it now: nobody');
  await page.getByText('Announce a forwarded port').click();
  await page.getByLabel('Outside addresses').fill('my house');
  await button('Announce').click();
  await page.locator('.field', { hasText: 'Outside addresses' }).getByRole('alert').waitFor();
  await expectSound();
  await page.getByLabel('Outside addresses').fill(alice.address.split('/p2p/')[0]);
  await button('Announce').click();
  await expect
    .poll(async () => (await alice.call('config.get', { key: 'network.announce' })).value, {
      timeout: 20_000,
    })
    .toHaveLength(1);
  await button('Stop using it').click();
  await button('Stop using it').waitFor({ state: 'detached' });
  await button('Stop relaying').click();
  await button('Relay for friends').waitFor();
  expect(await alice.call('relay.status')).toMatchObject({ isServing: false, relays: [] });
});

test('a frozen bond says so, and a new invite renews it', async () => {
  await opened.context.close();
  await alice.down();
  alice.withStore(({ peers }) => peers.save({ ...peers.get(carol.id), state: 'frozen', since: Date.now() }));
  await alice.up();
  opened = await openConsole(browser, alice, { hash: '/peers' });
  page = opened.page;
  await see('Two nodes claim their id', panel('carol'));
  await button('Send a new invite').click();
  await invite(carol);
  await panel('carol').getByText('bonded', { exact: true }).waitFor();
});
