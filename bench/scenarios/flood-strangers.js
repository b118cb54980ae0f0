// The flood's own process: fresh keys arrive at a fixed rate, and their endings are counted.
import { once } from 'node:events';
import { setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { visitAsStranger } from '../../test/support/flood.js';

// Real strangers bring their own processors.
setPriority(19);
process.on('disconnect', () => process.exit());
process.send('ready');
const [{ target, keys, keysPerSecond }] = await once(process, 'message');

const start = performance.now();
const visits = [];
for (let number = 0; number < keys; number++) {
  await sleep(Math.max(0, start + (1000 * number) / keysPerSecond - performance.now()));
  visits.push(visitAsStranger(target, number));
}
const endings = {};
for (const ending of (await Promise.all(visits)).flat()) endings[ending] = (endings[ending] ?? 0) + 1;
process.send({ endings, seconds: (performance.now() - start) / 1000 });
