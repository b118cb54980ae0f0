// Behind a real Caddy with TLS, from which every guest's connection comes.
import { once } from 'node:events';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { DIPLOMAT_LIMITS } from '../../../src/confined/diplomat/limits.ts';
import { launchBrowser } from '../../support/browser.js';
import { ask, openGuest, press, startCaddy } from '../../support/guests.js';
import { TestNode } from '../../support/node.js';
import { freePorts } from '../../support/ports.js';

let alice, browser, caddy, port;

async function guest(name) {
  const opened = await openGuest(browser, (await alice.call('invite', { guest: name })).link);
  await press(opened.page, 'Start asking');
  await opened.page.getByRole('textbox').waitFor();
  return opened;
}

const told = async ({ page }, words) =>
  (await ask(page, 'When does the ferry leave?')).getByText(words).waitFor();

/** Whether the node answers the first line of libp2p's handshake, for a caller at that loopback address. */
async function isHeard(localAddress, headers = {}) {
  const socket = new WebSocket(`wss://127.0.0.1:${port}`, {
    localAddress,
    servername: 'ask.localhost',
    rejectUnauthorized: false,
    headers: { host: `ask.localhost:${port}`, ...headers },
  });
  await once(socket, 'open');
  socket.send(Buffer.from('\x13/multistream/1.0.0\n'));
  const heard = await Promise.race([
    once(socket, 'message').then(() => true),
    once(socket, 'close').then(() => false),
  ]);
  socket.terminate();
  return heard;
}

beforeAll(async () => {
  [port] = await freePorts(1);
  const settings = { 'guests.listen': '127.0.0.1:0', 'limits.requestsPerMinute': 3 };
  [alice, browser] = await Promise.all([
    TestNode.start({
      files: { 'ferry.md': 'The ferry leaves at seven.' },
      labels: { '.': 'friends' },
      settings,
    }),
    launchBrowser(),
  ]);
  caddy = await startCaddy(alice.folder, `ask.localhost:${port}`, new URL(alice.status.guestUrl).host);
  await alice.call('config.set', { key: 'guests.publicUrl', value: `https://ask.localhost:${port}` });
}, 600_000);
afterAll(async () => {
  await Promise.all([browser?.close(), caddy?.stop()]);
  await alice?.remove();
});

test("a guest who spends her rate leaves another's alone", async () => {
  const [mum, dad] = [await guest('mum'), await guest('dad')];
  expect(mum.page.url()).toBe(`https://ask.localhost:${port}/`);
  await told(mum, 'at seven');
  // An exchange is found by counting those before it, so each must be drawn before the next.
  for (let count = 0; count < 3; count++) await (await ask(mum.page, 'When does the ferry leave?')).waitFor();
  await told(mum, 'many questions at once');
  await told(dad, 'at seven');
  expect([...mum.problems, ...dad.problems]).toEqual([]);
});

test("a caller who spends its handshakes leaves the others' alone, whatever address it claims", async () => {
  let heard = 0;
  // The guests above have been seen at 127.0.0.1, and a friend's host has no such budget.
  while (await isHeard('127.0.0.7', { 'x-forwarded-for': '127.0.0.1' }))
    expect(++heard).toBeLessThan(20 * DIPLOMAT_LIMITS.strangerHandshakesPerHost);
  expect(heard).toBeGreaterThanOrEqual(DIPLOMAT_LIMITS.strangerHandshakesPerHost);
  expect(await isHeard('127.0.0.8')).toBe(true);
  await told(await guest('gran'), 'at seven');
});
