import { join } from 'node:path';
import { TestNode } from '../../test/support/node.js';
import { timed } from '../measure.js';

const STORE_MEGABYTES = 100;

/** The longest that a call waits for the Core while a backup of a large store is made and checked. */
export async function backup({ cleanup }) {
  const node = await TestNode.create();
  cleanup.defer(() => node.remove());
  node.withStore(({ database }) =>
    database.run(
      `create table ballast as with recursive rows (n) as (select 1 union all select n + 1 from rows where n < ${STORE_MEGABYTES * 1000})
       select randomblob(1000) from rows`,
    ),
  );
  await node.up();
  async function slowestCall(isOver) {
    let slowest = 0;
    while (!isOver())
      slowest = Math.max(slowest, (await timed(() => node.call('config.get', { key: 'name' }))).ms);
    return `${slowest.toFixed(0)} ms`;
  }
  let made;
  const making = timed(() => node.call('backups.schedule', { folder: join(node.folder, 'backups') }));
  making.catch((error) => error).then((outcome) => (made = outcome));
  const during = await slowestCall(() => made);
  const until = performance.now() + (await making).ms;
  return {
    input: `a store of ${STORE_MEGABYTES} MB, with one caller who never rests`,
    rows: {
      'a backup, with its check': `${(made.ms / 1000).toFixed(1)} s`,
      'slowest call meanwhile': during,
      'slowest call in as long again, with no backup': await slowestCall(() => performance.now() > until),
    },
  };
}
