import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { METHODS } from '../../src/protocol/catalog/catalog.ts';
import { OPERATIONS } from '../../src/protocol/terms.ts';
import { findChromium } from './chromium.js';

const OFFLINE_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export async function launchBrowser(flags = []) {
  return chromium.launch({ ...(await findChromium()), args: [...OFFLINE_FLAGS, ...flags] });
}

/** A browser with a profile on disk. A private window can neither install an app nor notify. */
export async function launchProfile(folder) {
  return chromium.launchPersistentContext(folder, { ...(await findChromium()), args: OFFLINE_FLAGS });
}

/** Signs in as the console's form does, without its key derivation. */
export async function consoleToken(node, url = node.status.consoleUrl) {
  const response = await fetch(new URL('/login', url), {
    method: 'POST',
    headers: { 'content-type': 'application/json', origin: new URL(url).origin },
    body: JSON.stringify({ ownerKey: await node.ownerKey }),
  });
  if (!response.ok) throw new Error(`signing in failed: ${await response.text()}`);
  return (await response.json()).token;
}

/**
 * A window of its own on the console. `foreignRequests` gathers the URLs asked of other hosts, and `errors`
 * what its pages throw or log as errors, with violations of the content security policy.
 */
export async function openConsole(
  browser,
  node,
  {
    width = 1280,
    colorScheme,
    isPhone = false,
    hash = '',
    url = node.status.consoleUrl,
    signedIn = true,
  } = {},
) {
  const { origin, protocol } = new URL(url);
  const localStorage = signedIn ? [{ name: 'nuncio.token', value: await consoleToken(node, url) }] : [];
  const context = await browser.newContext({
    viewport: { width, height: 800 },
    colorScheme,
    hasTouch: isPhone,
    isMobile: isPhone,
    // The tests' HTTPS proxy signs its own certificate.
    ignoreHTTPSErrors: protocol === 'https:',
    storageState: { cookies: [], origins: [{ origin, localStorage }] },
  });
  const foreignRequests = [];
  const errors = [];
  context.on('request', (request) => {
    if (new URL(request.url()).origin !== origin) foreignRequests.push(request.url());
  });
  context.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  context.on('weberror', (thrown) => errors.push(thrown.error().message));
  await context.addInitScript(() =>
    addEventListener('securitypolicyviolation', (event) =>
      console.error(`${event.violatedDirective} blocked ${event.blockedURI}`),
    ),
  );
  const page = await context.newPage();
  await page.goto(hash ? new URL(`#${hash.replace(/^#/, '')}`, url).href : url);
  return { page, context, foreignRequests, errors };
}

/** One line for each element with a serious or critical finding. */
export async function seriousAxeFindings(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ['violations'] }));
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) =>
      nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`),
    );
}

const PROTOCOL_NAMES = [...OPERATIONS, ...METHODS.map(([name]) => name)].filter((name) => name.includes('.'));

/** What no screen of the console may have: a barrier, a sideways scroll, a protocol's name or a validator's words. */
export async function flawsOf(page) {
  const { text, isTooWide } = await page.evaluate(() => ({
    text: document.body.innerText,
    isTooWide: document.documentElement.scrollWidth > document.documentElement.clientWidth,
  }));
  return [
    ...(await seriousAxeFindings(page)),
    ...(isTooWide ? ['it scrolls sideways'] : []),
    ...PROTOCOL_NAMES.filter((name) => new RegExp(`(?<![\\w./])${RegExp.escape(name)}\\b`).test(text)),
    ...(text.match(
      /Invalid (input|option|string)|Too (big|small):|approval-required|\[object Object]|undefined/g,
    ) ?? []),
  ];
}
