import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond, removeAll, TestNode } from '../support/node.js';

const id = (digit) => `3f9a1c2e7b8d4e6fa0b1c2d3e4f5a6b${digit}`;
const HOME = `Home ${id(0)}`;
const WORDS = {
  [`${HOME}/Piano ${id(1)}.md`]: 'tuner',
  [`${HOME}/Untitled ${id(2)}.md`]: 'heron',
  [`${HOME}/Untitled ${id(3)}.md`]: 'badger',
  [`${HOME}/Boat ${id(4)}.md`]: 'rudder',
  'Home/Boat.md': 'anchor',
  'Home/Boat (#0123456789).md': 'paddle',
  'people/ann@example.org/notes.md': 'violin',
  'people/eve@example.org/notes.md': 'cello',
};
const HIDDEN = `${HOME}/Piano ${id(5)}.md`;

let alice, bob;
const quote = (path, question) => bob.call('quote', { peer: 'alice', path, question });

beforeAll(async () => {
  const files = Object.fromEntries(
    Object.entries(WORDS).map(([path, word]) => [path, `The ${word} is late.`]),
  );
  [alice, bob] = await Promise.all([
    TestNode.start({
      files: { ...files, [HIDDEN]: 'We owe a fortune on it.' },
      labels: { '.': 'public', [HIDDEN]: 'private' },
    }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
  await alice.call('rules.add', { effect: 'allow', kind: 'snippet.read', pattern: '.', peer: 'bob' });
});
afterAll(() => removeAll(alice, bob));

test('each document has a name of its own, the same in sources and listings, and quote takes it', async () => {
  const names = [];
  for (const word of Object.values(WORDS)) {
    const [{ path }] = (await bob.ask(alice, word)).sources;
    expect((await quote(path, word)).answer).toContain(word);
    names.push(path);
  }
  expect(new Set(names).size).toBe(names.length);
  expect(names.join()).not.toMatch(/3f9a1c|example/);
  expect(names[0]).toBe('Home/Piano.md');
  expect(names[4]).toBe('Home/Boat.md');
  const { documents } = await bob.call('list', { peer: 'alice' });
  expect(documents.map(({ path }) => path).toSorted()).toEqual(names.toSorted());
});

test('get takes a shown name, and its card names the real file', async () => {
  const out = `${bob.folder}/piano.md`;
  expect(await bob.call('get', { peer: 'alice', path: 'Home/Piano.md', out })).toMatchObject({
    outcome: 'pending',
  });
  expect(JSON.stringify((await alice.call('inbox')).items[0].shows)).toContain(`Piano ${id(1)}.md`);
});

test('a right guess at a redacted name, a hidden twin and an ambiguous name are all not found', async () => {
  for (const path of [
    'people/ann@example.org/notes.md',
    'people/sam@example.org/notes.md',
    HIDDEN,
    'Home/Untitled.md',
  ])
    expect((await quote(path, 'violin fortune heron badger')).outcome).toBe('not-found');
  expect((await quote(`${HOME}/Piano ${id(1)}.md`, 'tuner')).outcome).toBe('answered');
});

test('an agent is shown the same names, and can tighten by one', async () => {
  const agent = await alice.connectAsAgent();
  await agent.call('ask', { peer: 'self', question: 'violin' });
  const seen = JSON.stringify([await agent.call('vault.status', {}), await agent.call('audit.list', {})]);
  expect(seen).toContain('Home/Piano.md');
  expect(seen).not.toMatch(/3f9a1c|example\.org/);
  await agent.call('label', { path: 'Home/Piano.md', sensitivity: 'private' });
  expect((await quote('Home/Piano.md', 'tuner')).outcome).toBe('not-found');
});
