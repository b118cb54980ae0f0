import { expect, onTestFinished, test } from 'vitest';
import { Shelf } from './shelf.js';

test('of JSON files only notes from Google Keep are read, and the rest are ignored once', async () => {
  const shelf = await Shelf.with({
    'note.json': JSON.stringify({ isTrashed: false, isPinned: false, textContent: 'The boat is red.' }),
    'package.json': '{"name": "boat"}',
    'broken.json': '{"isTrashed": ',
  });
  onTestFinished(() => shelf.close());
  const states = async () =>
    Object.values(await shelf.status())
      .map(({ path, state }) => `${path} ${state}`)
      .sort();
  expect(await states()).toEqual(['broken.json ignored', 'note.json indexed', 'package.json ignored']);
  shelf.write('note.json', '{}');
  expect(await states()).toContain('note.json ignored');
  let jobs = 0;
  shelf.onJob = () => (jobs += 1);
  await shelf.status();
  const withJson = jobs;
  for (const path of ['note.json', 'package.json', 'broken.json']) shelf.remove(path);
  await shelf.status();
  jobs = 0;
  await shelf.status();
  expect(withJson).toBe(jobs);
});
