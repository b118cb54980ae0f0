import { renameSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { encoders } from '../../support/models.js';
import { indexedFolder } from './folder.js';

const { embedder: real } = await encoders();

/** A folder, and every text that its Vault has had embedded. */
async function watched(files) {
  const texts = [];
  const embedder = { embed: (some) => (texts.push(...some), real.embed(some)) };
  return { ...(await indexedFolder(files, { embedder })), texts };
}

test('a hidden note and the value of a secret change nothing that the Brain is given', async () => {
  const guide = (code) => `The door code is ${code}. The thermostat is in the hall.`;
  const crowd = Array.from({ length: 60 }, (_, at) => [
    `hidden/${at}/a.md`,
    'Door code, thermostat, thermostot.',
  ]);
  const alone = await watched({ 'guide.md': guide(4821) });
  const among = await watched({ 'guide.md': guide(9954), ...Object.fromEntries(crowd) });
  const given = async ({ nearest }, question) =>
    JSON.stringify(await nearest(question, [1])).replace(/"hash":"\w+"/, '');
  for (const question of ['Is the door code 4821?', 'thermostot']) {
    expect(await given(among, question)).toBe(await given(alone, question));
    expect(await given(alone, question)).toContain('in the hall');
  }
});

test('an edit embeds only what changed, a move nothing, and a deleted note takes its embeddings along', async () => {
  const note = (day) => `## Bins\nThey go out on ${day}.\n\n## Heating\nThe thermostat is in the hall.`;
  const { folders, vault, write, index, embed, texts } = await watched({
    'a.md': note('Monday'),
    'b/c.md': 'Other.',
  });
  const embeddedAfter = async (document, path) => {
    texts.length = 0;
    await index([{ document, path }]);
    await embed();
    return [...texts];
  };
  write('a.md', note('Friday'));
  expect(await embeddedAfter(1, 'a.md')).toEqual(['a > Bins: They go out on Friday.']);
  renameSync(join(folders.vault, 'a.md'), join(folders.vault, 'b/a.md'));
  await vault.forget({ documents: [1] });
  expect(await embeddedAfter(3, 'b/a.md')).toEqual([]);
  await vault.forget({ documents: [3] });
  await vault.embed({ hasModels: false });
  expect(await embeddedAfter(4, 'b/a.md')).toHaveLength(2);
});

test('the newest notes go first', async () => {
  const { folders, write, index, embed, texts } = await watched({});
  const files = [2020, 2026, 2023].map((year, at) => {
    write(`${year}.md`, 'Text.');
    utimesSync(join(folders.vault, `${year}.md`), new Date(year, 0), new Date(year, 0));
    return { document: at + 1, path: `${year}.md` };
  });
  await index(files);
  await embed();
  expect(texts).toEqual(['2026: Text.', '2023: Text.', '2020: Text.']);
});
