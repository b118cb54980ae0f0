import { launchBrowser } from '../../../test/support/browser.js';
import { TestNode } from '../../../test/support/node.js';
import { loadAbstracts } from '../../corpus.js';
import { longestHold, median, timed } from '../../measure.js';
import { furnish, USUAL } from './furnish.js';
import { INTERFACES } from './interfaces.js';
import { BLANKS, ROWS } from './rows.js';

const ROUNDS = 3;

async function once(site, act, [words, more]) {
  for (const [blank, name] of words.matchAll(/\$([A-Z]+)/g))
    words = words.replace(blank, await BLANKS[name](site));
  const given = await more?.(site, act.page);
  await act.reset?.(words);
  await longestHold(site.node);
  const { ms } = await timed(() => act(words, given));
  return { ms, hold: await longestHold(site.node) };
}

/** Yields each chosen row. The nodes take turns, so that a busy moment on the machine falls on both. */
async function* measure(sites, isChosen, browser) {
  for (const [name, all] of Object.entries(ROWS)) {
    const rows = all.filter(([words]) => isChosen(`${name}: ${words}`));
    if (rows.length === 0) continue;
    await using cleanup = new AsyncDisposableStack();
    const acts = await Promise.all(sites.map((site) => INTERFACES[name](site, { cleanup, browser })));
    for (const row of rows) {
      const seen = sites.map(() => []);
      for (let round = 0; round < ROUNDS; round++)
        for (const [at, site] of sites.entries()) seen[at].push(await once(site, acts[at], row));
      const [usual, large] = seen.map((rounds) => median(rounds.map(({ ms }) => ms)));
      const hold = Math.max(...seen.flat().map((round) => round.hold));
      const figures = [usual.toFixed(0), large.toFixed(0), (large / usual).toFixed(1), hold.toFixed(0)];
      yield [figures.map((figure) => figure.padStart(5)).join(''), `${name}: ${row[0]}`];
    }
  }
}

/** Everything that a user calls, through each interface, on a node of the usual size and on one of ten times that. */
export async function acts({ dataFolder, cleanup, row = '' }) {
  const { name, files } = loadAbstracts(dataFolder);
  const bob = await TestNode.start({
    name: 'bob',
    files: { 'key.md': 'The key is under the pot.' },
    labels: { '.': 'friends' },
  });
  cleanup.defer(() => bob.remove());
  const shared = { texts: Object.values(files), bob, cleanup };
  const sites = [
    await furnish({ name: 'usual', scale: 1, ...shared }),
    await furnish({ name: 'large', scale: 10, ...shared }),
  ];
  let launched;
  const browser = () =>
    (launched ??= launchBrowser().then((each) => cleanup.adopt(each, () => each.close())));
  const rows = await Array.fromAsync(measure(sites, (title) => new RegExp(row).test(title), browser));
  const sizes = Object.entries(USUAL).map(([what, count]) => `${count} ${what}`);
  return {
    input: `${name}; ${sizes.join(', ')}.\nms at that size, ms at ten times, their ratio, and the Core's longest hold in ms`,
    rows: Object.fromEntries(rows.map(([figures, title]) => [title, figures])),
  };
}
