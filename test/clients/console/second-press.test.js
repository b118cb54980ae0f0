import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { cardOn } from '../../features/access/support.js';
import { consoleToken, launchBrowser, openConsole } from '../../support/browser.js';
import { TestNode } from '../../support/node.js';
import { openPage } from './support.js';

let alice, agent, browser, workspace;
let cards = 0;

beforeAll(async () => {
  [alice, browser] = await Promise.all([TestNode.start(), launchBrowser()]);
  workspace = join(alice.folder, 'shop');
  mkdirSync(workspace);
  await alice.call('workspaces.add', { path: workspace });
  agent = await alice.connectAsAgent();
});
afterAll(() => Promise.all([browser?.close(), alice?.remove()]));

const button = (scope, name) => scope.getByRole('button', { name, exact: true });
const isPaused = async () => (await alice.call('status')).isPaused;
const deviceCount = async () => (await alice.call('devices.list')).devices.length;

async function newCard() {
  const actions = [{ type: 'command', text: `program${(cards += 1)} build` }];
  const { card } = await agent.call('toolcall.decide', { agent: 'claude', cwd: workspace, actions });
  onTestFinished(() => alice.call('deny', { id: card }).catch(() => {}));
  return card;
}

async function centreOf(control) {
  const { x, y, width, height } = await control.boundingBox();
  return [x + width / 2, y + height / 2];
}

/**
 * A window whose clock the test turns, so that a second press is early however slow the machine is.
 * `calls` has the methods that it sent.
 */
async function open(hash, options) {
  const { page, context } = await openConsole(browser, alice, { hash: '/devices', ...options });
  onTestFinished(() => context.close());
  // Forms are drawn from the catalog. A dialog that opens before that has come has no field to focus.
  await page.getByLabel('Token name').waitFor();
  await openPage(page, hash.slice(1));
  const calls = [];
  page.on(
    'request',
    (request) => request.url().endsWith('/rpc') && calls.push(request.postDataJSON().method),
  );
  await page.evaluate(() => {
    const { setTimeout: realTimeout, clearTimeout: realClear } = globalThis;
    const held = new Map();
    globalThis.setTimeout = (work, ms) => {
      if (ms !== 500) return realTimeout(work, ms);
      const id = realTimeout(() => {});
      held.set(id, work);
      return id;
    };
    globalThis.clearTimeout = (id) => held.delete(id) || realClear(id);
    globalThis.takePause = () => held.forEach((work, id) => held.delete(id) && work());
    let now = 0;
    Object.defineProperty(KeyboardEvent.prototype, 'timeStamp', { get: () => now });
    addEventListener('paused', () => (now += 1000));
  });
  const pause = () =>
    page.evaluate(() => {
      globalThis.takePause();
      dispatchEvent(new Event('paused'));
    });
  const sent = async (method) => {
    // A request of the page's own comes after any that a press has made.
    await page.evaluate(() => fetch('/icon.svg'));
    return calls.filter((each) => each === method).length;
  };
  return { page, pause, sent };
}

const PHONE = { width: 375, isPhone: true };
const click = async ({ mouse }, [x, y], clickCount) => {
  await mouse.move(x, y);
  await mouse.down({ clickCount });
  await mouse.up({ clickCount });
};

describe.each([
  ['a double click', {}, click],
  ['two clicks that are each counted as the first', {}, (page, spot) => click(page, spot, 1)],
  ['a double tap', PHONE, (page, [x, y], count) => page.touchscreen.tap(x + 6 * (count - 1), y)],
])('%s', (_name, options, press) => {
  /** The second press comes once `next` is there, and is the worst case: `next` is moved under the pointer. */
  async function pressTwice(page, first, next) {
    await first.scrollIntoViewIfNeeded();
    const spot = await centreOf(first);
    await press(page, spot, 1);
    const control = await next();
    await control.waitFor();
    const [x, y] = await centreOf(control);
    await control.evaluate(
      (element, [left, top]) => {
        Object.assign(
          (element.closest('dialog') ?? element).style,
          element.closest('dialog')
            ? { left, right: `calc(-1 * ${left})`, top, bottom: `calc(-1 * ${top})` }
            : { position: 'relative', left, top },
        );
      },
      [`${spot[0] - x}px`, `${spot[1] - y}px`],
    );
    await press(page, spot, 2);
    return () => press(page, spot, 1);
  }

  test('does not pass through "Allow for longer"', async () => {
    const id = await newCard();
    const { page, pause, sent } = await open('/inbox', options);
    const again = await pressTwice(page, button(page, 'Allow for longer…'), () => button(page, 'Always'));
    expect(await sent('approve')).toBe(0);
    await pause();
    await again();
    await expect.poll(async () => (await cardOn(alice, id)).state).toBe('approved');
  });

  test('does not turn Pause into Resume', async () => {
    onTestFinished(() => alice.call('resume'));
    const { page, pause, sent } = await open('/home', options);
    const again = await pressTwice(page, button(page, 'Pause everything'), () => button(page, 'Resume'));
    expect([await sent('resume'), await isPaused()]).toEqual([0, true]);
    await pause();
    await again();
    await expect.poll(isPaused).toBe(false);
  });

  test('revokes one device', async () => {
    await Promise.all([consoleToken(alice), consoleToken(alice)]);
    const { page, pause, sent } = await open('/devices', options);
    const [revoke, before] = [button(page, 'Revoke'), await deviceCount()];
    const again = await pressTwice(page, revoke.first(), async () => {
      await expect.poll(() => revoke.count()).toBe(before - 1);
      return revoke.first();
    });
    expect(await sent('devices.revoke')).toBe(1);
    await pause();
    await again();
    await expect.poll(deviceCount).toBe(before - 2);
  });

  test('leaves time to type a note', async () => {
    const id = await newCard();
    const { page, pause, sent } = await open('/inbox', options);
    const deny = () => button(page.getByRole('dialog'), 'Deny');
    const again = await pressTwice(page, button(page, 'Deny with a note…'), deny);
    expect(await sent('deny')).toBe(0);
    await page.keyboard.type('Not today');
    await pause();
    await again();
    await expect.poll(async () => (await cardOn(alice, id)).note).toBe('Not today');
  });
});

test('a click elsewhere need not wait, and a double click on text selects a word', async () => {
  await newCard();
  const { page } = await open('/inbox');
  await page.getByRole('heading', { level: 1 }).dblclick({ position: { x: 10, y: 10 } });
  expect(await page.evaluate(() => getSelection().toString())).toBe('Inbox');
  await button(page, 'Allow for longer…').click();
  await button(page, 'Close').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
});

test('a double click that the system allows to be slow counts once too', async () => {
  onTestFinished(() => alice.call('resume'));
  const { page, pause, sent } = await open('/home');
  await button(page, 'Pause everything').click();
  const spot = await centreOf(button(page, 'Resume'));
  await pause();
  await click(page, spot, 2);
  expect(await sent('resume')).toBe(0);
});

test.each(['Enter', 'Space'])('a held or repeated %s presses once', async (key) => {
  onTestFinished(() => alice.call('resume'));
  const { page, pause, sent } = await open('/home');
  await button(page, 'Pause everything').press(key);
  await button(page, 'Resume').focus();
  await page.keyboard.down(key);
  await pause();
  await page.keyboard.down(key);
  await page.keyboard.up(key);
  expect([await sent('resume'), await isPaused()]).toEqual([0, true]);
  await pause();
  await page.keyboard.press(key);
  await expect.poll(isPaused).toBe(false);
});

test('the keyboard alone denies with a note, at full speed', async () => {
  const id = await newCard();
  const { page } = await open('/inbox');
  await button(page, 'Deny with a note…').press('Enter');
  await page.getByRole('dialog').waitFor();
  await page.keyboard.press('Enter');
  await page.keyboard.type('No.\n\nAsk  later');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expect.poll(async () => (await cardOn(alice, id)).note).toBe('No.\n\nAsk  later');
});
