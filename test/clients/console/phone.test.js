import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { passOn } from '../../../src/system/streams.ts';
import { cardFrom, cardOn } from '../../features/access/support.js';
import { flawsOf, launchBrowser, openConsole } from '../../support/browser.js';
import { bond, PASSPHRASE, removeAll, TestNode } from '../../support/node.js';

const RECIPE = 'Rye bread needs a long, cool rise.';
let alice, bob, agent, browser, proxy, desk, phone;

async function startProxy(target, folder) {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(folder, name));
  const words = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=phone.localhost';
  execFileSync('openssl', [...words.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (incoming, response) => {
    const { method, headers, url } = incoming;
    const outgoing = request(target + url, { method, headers }, (answer) =>
      passOn(answer, response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(outgoing).on('error', () => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

async function plugInPasskey({ context, page }) {
  const session = await context.newCDPSession(page);
  await session.send('WebAuthn.enable');
  const { authenticatorId } = await session.send('WebAuthn.addVirtualAuthenticator', {
    options: { protocol: 'ctap2', transport: 'internal', hasUserVerification: true, isUserVerified: true },
  });
  return (command, more) => session.send(`WebAuthn.${command}`, { authenticatorId, ...more });
}

const press = (scope, name) => scope.getByRole('button', { name, exact: true }).click();
const visit = ({ page }, name) => page.evaluate((hash) => (location.hash = hash), `#/${name}`);
const cardIn = ({ page }, id) => page.locator(`[data-card="${id}"]`);
const newCard = () => cardFrom(agent.call('invite', { level: 'friend' }));
const stateOf = async (id) => (await cardOn(alice, id)).state;

/** What a program in the page can do with the token. */
function callFrom({ page }, method, params, touch) {
  return page.evaluate(
    async ([body, extra]) => {
      const headers = { authorization: `Bearer ${localStorage.getItem('nuncio.token')}`, ...extra };
      const { error } = await (await fetch('/rpc', { method: 'POST', headers, body })).json();
      return error?.data.code ?? 'ok';
    },
    [JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }), touch && { 'x-nuncio-touch': touch }],
  );
}

function touchFor({ page }, method, params) {
  return page.evaluate(async (body) => {
    const headers = { authorization: `Bearer ${localStorage.getItem('nuncio.token')}` };
    const options = await (await fetch('/touch', { method: 'POST', headers, body })).json();
    const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(options);
    return JSON.stringify(await navigator.credentials.get({ publicKey }));
  }, JSON.stringify({ method, params }));
}

beforeAll(async () => {
  [alice, bob, browser] = await Promise.all([
    TestNode.start({ files: { 'bread.md': RECIPE }, labels: { 'bread.md': 'friends' } }),
    TestNode.start({ name: 'bob' }),
    // Chromium offers no passkey on a page whose certificate it doubts.
    launchBrowser(['--ignore-certificate-errors']),
  ]);
  await bond(alice, bob, 'trusted');
  agent = await alice.connectAsAgent();
  proxy = await startProxy(alice.status.consoleUrl, alice.folder);
  await alice.call('config.set', {
    key: 'console.publicUrl',
    value: `https://phone.localhost:${proxy.address().port}`,
  });
});
afterAll(async () => {
  await browser?.close();
  proxy?.close().closeAllConnections();
  await removeAll(alice, bob);
});

test('the owner signs in with the passphrase, and pairs a phone from the Devices page', async () => {
  desk = await openConsole(browser, alice, { signedIn: false, hash: '/devices' });
  await desk.page.getByLabel('Passphrase').fill(PASSPHRASE);
  await press(desk.page, 'Sign in');
  await press(desk.page, 'Pair a phone');
  const url = await desk.page.getByRole('dialog').locator('pre').textContent();
  expect(await flawsOf(desk.page)).toEqual([]);
  await press(desk.page, 'Close');

  phone = await openConsole(browser, alice, { url, width: 375, signedIn: false });
  await phone.page.getByLabel('Device name').fill('Pocket');
  await press(phone.page, 'Pair this device');
  await phone.page.getByText('Nothing waits for you.').waitFor();
  expect(phone.page.url()).not.toContain('pair=');
});

test('a raw file that is approved at the desk arrives, and its card clears on the phone', async () => {
  const out = join(bob.folder, 'bread.md');
  const asked = await bob.call('get', { peer: 'alice', path: 'bread.md', out });
  const [{ id }] = (await alice.call('inbox')).items;
  await cardIn(phone, id).waitFor();
  await visit(desk, 'inbox');
  await press(cardIn(desk, id), 'Approve once');
  await cardIn(phone, id).waitFor({ state: 'detached' });
  expect((await bob.cli(['wait', asked.request])).status).toBe(0);
  expect(readFileSync(out, 'utf8')).toBe(RECIPE);
});

test('with a passkey, approving needs the touch', async () => {
  const authenticator = (desk.authenticator = await plugInPasskey(desk));
  await visit(desk, 'devices');
  await press(desk.page, 'Enrol a passkey');
  await desk.page.getByRole('button', { name: 'Remove' }).waitFor();
  expect(await flawsOf(desk.page)).toEqual([]);

  const id = await newCard();
  await visit(desk, 'inbox');
  await authenticator('setResponseOverrideBits', { isBadUP: true });
  await press(cardIn(desk, id), 'Approve once');
  await cardIn(desk, id).getByRole('alert').waitFor();
  expect(await callFrom(desk, 'approve', { id })).toBe('touch-required');
  expect(await stateOf(id)).toBe('pending');

  await authenticator('setResponseOverrideBits', {});
  await press(cardIn(desk, id), 'Approve once');
  await desk.page.getByRole('dialog').waitFor();
  expect(await stateOf(id)).not.toBe('pending');
});

test('a touch is good for its own call, once, and tightening needs none', async () => {
  const id = await newCard();
  const [passkey] = (await alice.call('passkeys.list')).passkeys;
  expect(await callFrom(desk, 'pair', {})).toBe('touch-required');
  expect(await callFrom(desk, 'passkeys.remove', { id: passkey.id })).toBe('touch-required');
  expect(await callFrom(desk, 'passkeys.add', { name: 'Mine', registration: {} })).toBe('touch-required');
  expect(await callFrom(desk, 'ask', { peer: 'bob', question: 'Bread?' })).toBe('touch-required');
  expect(await callFrom(desk, 'ask', { peer: 'self', question: 'Bread?' })).toBe('ok');
  expect(await callFrom(desk, 'pause', {})).toBe('ok');

  const forLabel = await touchFor(desk, 'label', { path: 'bread.md', sensitivity: 'private' });
  expect(await callFrom(desk, 'label', { path: 'bread.md', sensitivity: 'public' }, forLabel)).toBe(
    'bad-signature',
  );
  const touch = await touchFor(desk, 'resume', {});
  expect(await callFrom(desk, 'approve', { id }, touch)).toBe('bad-signature');
  expect(await callFrom(desk, 'resume', {}, touch)).toBe('ok');
  expect(await callFrom(desk, 'resume', {}, touch)).toBe('bad-signature');
  expect(await callFrom(desk, 'deny', { id })).toBe('ok');
});

test('another host name is no way round it, but a new phone may enrol its own passkey', async () => {
  const id = await newCard();
  const other = await openConsole(browser, alice, {
    url: alice.status.consoleUrl.replace('localhost', '127.0.0.1'),
  });
  expect(await callFrom(other, 'approve', { id })).toBe('owner-only');
  expect(await callFrom(other, 'passkeys.add', { name: 'Mine', registration: {} })).toBe('owner-only');
  await other.context.close();
  expect(await callFrom(phone, 'approve', { id })).toBe('owner-only');

  await plugInPasskey(phone);
  await visit(phone, 'devices');
  await press(phone.page, 'Enrol a passkey');
  await phone.page.getByRole('button', { name: 'Remove' }).nth(1).waitFor();
  expect(await phone.page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  expect(await callFrom(phone, 'passkeys.add', { name: 'More', registration: {} })).toBe('touch-required');
  await visit(phone, 'inbox');
  await press(cardIn(phone, id), 'Approve once');
  await phone.page.getByRole('dialog').waitFor();
  expect(await stateOf(id)).not.toBe('pending');
});

test('several cards take one touch, which is good for those cards alone', async () => {
  const ids = [];
  for (const peer of ['Bobby', 'Rob', 'Robert'])
    ids.push(await cardFrom(agent.call('tokens.add', { name: peer })));
  const [first, ...others] = ids;
  expect(await callFrom(desk, 'inbox.approve', { ids })).toBe('touch-required');
  const touch = await touchFor(desk, 'inbox.approve', { ids: [first] });
  expect(await callFrom(desk, 'inbox.approve', { ids }, touch)).toBe('bad-signature');

  await press(desk.page, 'Close');
  const touches = async () => (await desk.authenticator('getCredentials')).credentials[0].signCount;
  const before = await touches();
  for (const id of others) await cardIn(desk, id).getByRole('checkbox').check();
  await press(desk.page, 'Approve…');
  await press(desk.page, 'Approve 2 cards, once');
  await desk.page.getByText('Copy the token now.').nth(1).waitFor();
  await press(desk.page, 'Close');
  expect(await Promise.all(ids.map(stateOf))).toEqual(['pending', 'done', 'done']);
  expect(await touches()).toBe(before + 1);
});

test("with the only passkey on the phone, the desk's new one counts once the phone has approved it", async () => {
  const [own] = (await alice.call('passkeys.list')).passkeys;
  await alice.call('passkeys.remove', { id: own.id });
  await visit(desk, 'devices');
  await desk.page.getByText('No passkey works at localhost').waitFor();
  await press(desk.page, 'Enrol a passkey');
  const checkCode = await desk.page.getByRole('status').locator('code').textContent();
  expect(await flawsOf(desk.page)).toEqual([]);
  const { id } = (await alice.call('inbox')).items.find(({ kind }) => kind === 'passkey');
  expect(await callFrom(desk, 'approve', { id })).toBe('owner-only');
  expect(await callFrom(desk, 'inbox.approve', { ids: [id] })).toBe('owner-only');

  await press(phone.page, 'Close');
  await cardIn(phone, id).getByText(checkCode).waitFor();
  await press(cardIn(phone, id), 'Approve once');
  await desk.page.getByText('The passkey was approved').waitFor();
  expect(await callFrom(desk, 'resume', {})).toBe('touch-required');
  expect(await callFrom(desk, 'resume', {}, await touchFor(desk, 'resume', {}))).toBe('ok');
});

test("an app on the home screen is paired with a pasted link, which took the phone's touch", async () => {
  expect(await callFrom(phone, 'pair', {})).toBe('touch-required');
  await visit(phone, 'devices');
  await press(phone.page, 'Pair a phone');
  const link = await phone.page.getByRole('dialog').locator('pre').textContent();
  const app = await openConsole(browser, alice, { url: new URL(link).origin, width: 360, signedIn: false });
  await app.context.addInitScript(() => (navigator.standalone = true));
  await app.page.reload();
  await app.page.getByLabel('Pairing link').fill('not a link');
  await press(app.page, 'Pair this device');
  await app.page.getByText('Paste the whole link').waitFor();
  expect(await flawsOf(app.page)).toEqual([]);
  await app.page.getByLabel('Pairing link').fill(link);
  await app.page.keyboard.press('Enter');
  await app.page.getByRole('heading', { name: 'Inbox' }).waitFor();
  expect(await callFrom(app, 'resume', {})).toBe('touch-required');
  await app.context.close();
});

test('a revoked phone is signed out at once', async () => {
  await visit(desk, 'devices');
  await press(desk.page.getByRole('row', { name: 'Pocket' }), 'Revoke');
  await phone.page.getByLabel('Passphrase', { exact: true }).waitFor();
  expect((await alice.call('devices.list')).devices.map(({ name }) => name)).not.toContain('Pocket');
});

test('the terminal removes lost passkeys, and no window has asked another host', async () => {
  for (const { id } of (await alice.call('passkeys.list')).passkeys)
    expect((await alice.cli(['passkeys', 'remove', id])).status).toBe(0);
  expect(await callFrom(desk, 'approve', { id: await newCard() })).toBe('ok');
  expect([...desk.foreignRequests, ...phone.foreignRequests, ...desk.errors]).toEqual([]);
});
