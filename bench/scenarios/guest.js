import { launchBrowser } from '../../test/support/browser.js';
import { ask, openGuest, press } from '../../test/support/guests.js';
import { TestNode } from '../../test/support/node.js';
import { median } from '../measure.js';

const GUESTS = 7;

async function visit(browser, link) {
  const { context, page } = await openGuest(browser, link);
  await press(page, 'Start asking');
  await (await ask(page, 'Where is the spare key?')).getByText('blue flowerpot').waitFor();
  const seen = await page.evaluate(() => ({
    ms: performance.now(),
    bytes: performance.getEntries().reduce((sum, { transferSize }) => sum + (transferSize ?? 0), 0),
  }));
  await context.close();
  return seen;
}

/** From opening a link in a browser with an empty cache to the first answer, by the page's own clock. */
export async function guest({ cleanup }) {
  const node = await TestNode.start({
    files: { 'cabin.md': 'The spare key is under the blue flowerpot.' },
    labels: { '.': 'friends' },
    settings: { 'guests.listen': '127.0.0.1:0' },
  });
  cleanup.defer(() => node.remove());
  const browser = await launchBrowser();
  cleanup.defer(() => browser.close());
  const visits = [];
  for (let index = 0; index < GUESTS; index++)
    visits.push(await visit(browser, (await node.call('invite', { guest: `guest${index}` })).link));
  const times = visits.map(({ ms }) => Math.round(ms));
  return {
    input: `${GUESTS} guests open their links, accept and ask`,
    rows: {
      'first answer': `${median(times)} ms (${Math.min(...times)} to ${Math.max(...times)})`,
      transferred: `${Math.round(visits[0].bytes / 1000)} kB`,
    },
  };
}
