import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TestNode } from '../../support/node.js';
import { docx, paragraph, pdf, run } from '../../confined/vault/files.js';

test('a node reads each format beside broken files, and a PDF that arrives in pieces', async () => {
  const plan = docx(paragraph(run('The shed is green.')));
  const node = await TestNode.start({
    files: {
      'boat.md': 'The boat is red.',
      'car.html': '<p>The car is blue.',
      'bikes.csv': 'bike,colour\ntandem,black',
      'plan.docx': plan,
      'cut.docx': plan.subarray(0, 60),
      '~$plan.docx': 'lock',
      '.DS_Store': 'junk',
    },
  });
  onTestFinished(() => node.remove());
  const documents = () => node.withStore((store) => store.documents.all());
  const inState = (state) => documents().filter((document) => document.state === state);
  expect(inState('indexed')).toHaveLength(4);
  expect((await node.indexed()).files.filter(({ state }) => state === 'ignored')).toHaveLength(2);
  expect(inState('failed')).toMatchObject([
    { path: 'cut.docx', reason: expect.stringContaining('incomplete') },
  ]);

  const guide = await pdf((document) => document.text('The ferry leaves at noon.'));
  const states = () => documents().filter(({ path }) => path === 'guide.pdf');
  const third = Math.ceil(guide.length / 3);
  for (const start of [0, third, 2 * third]) {
    appendFileSync(join(node.vault, 'guide.pdf'), guide.subarray(start, start + third));
    const expected = start < 2 * third ? { state: 'failed' } : { state: 'indexed', characters: 25 };
    await expect.poll(states, { timeout: 15_000 }).toMatchObject([expected]);
    await node.indexed();
  }
});
