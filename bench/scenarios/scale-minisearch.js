// The baseline, in a process of its own: MiniSearch with its defaults, over the files of one folder.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import MiniSearch from 'minisearch';

const [folder] = process.argv.slice(2);
const index = new MiniSearch({ fields: ['text'] });
for (const id of readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('.md')))
  index.add({ id, text: readFileSync(join(folder, id), 'utf8') });

process.on('message', (question) => {
  const start = performance.now();
  index.search(question);
  process.send({ ms: performance.now() - start });
});
process.on('disconnect', () => process.exit());
process.send({ documents: index.documentCount });
