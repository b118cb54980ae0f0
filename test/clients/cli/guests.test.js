import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { joinByThePage } from '../../protocol/by-the-page.js';
import { bond, removeAll, TestNode } from '../../support/node.js';

let alice, bob;
const printed = async (node, ...words) => (await node.cli(words)).stdout;

beforeAll(async () => {
  const files = { 'ferry.md': 'The ferry leaves at seven.' };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { '.': 'friends' }, settings: { 'guests.listen': '127.0.0.1:0' } }),
    TestNode.create({ name: 'bob' }),
  ]);
});
afterAll(() => removeAll(alice, bob));

test('"up --guests" serves the page, and says where', async () => {
  onTestFinished(() => bob.cli(['down']));
  const url = /guests +(\S+)/.exec(await printed(bob, 'up', '--detach', '--guests', '127.0.0.1:0'))[1];
  expect((await fetch(url)).status).toBe(200);
});

test('a link is made, renewed, listed and cancelled', async () => {
  const first = await printed(alice, 'invite', '--guest', 'mum');
  expect(first).toMatch(/only on this machine[^]*guests.publicUrl[^]*mum can draw on 1 document /);
  expect(first).not.toContain('old link');
  onTestFinished((await joinByThePage(/http:\S+/.exec(first)[0])).stop);
  expect(await printed(alice, 'peers')).toMatch(/^mum \(guest\) +friend +- .* - /m);

  await alice.call('config.set', { key: 'guests.publicUrl', value: 'https://ask.example.org' });
  const second = await printed(alice, 'invite', '--guest', 'mum');
  expect(second).toMatch(/old link has stopped working[^]*https:\/\/ask.example.org\/#nuncio1/);
  expect(second).not.toContain('only on this machine');
  const id = /^(\w{8}) +mum \(guest\) +friend/m.exec(await printed(alice, 'invites'))[1];
  expect(await printed(alice, 'invites', 'cancel', id)).toContain('no longer works');
  expect((await alice.cli(['invites', 'cancel', id, '--json'])).json.error.code).toBe('not-found');
});

test('a question that finds nothing is passed on, answered, and made ready for a note', async () => {
  await bond(alice, await bob.up());
  const question = 'Who feeds the #cat?';
  expect(await printed(bob, 'ask', 'alice', question)).toContain(`nuncio pass alice '${question}'`);
  expect(await printed(bob, 'ask', 'self', question)).not.toContain('nuncio pass');
  const { status, json } = await bob.cli(['pass', 'alice', question, '--json']);
  expect(status).toBe(4);

  const id = /nuncio approve (\w+) --answer TEXT/.exec(await printed(alice, 'inbox'))[1];
  expect((await alice.cli(['approve', id, '--json'])).json.error.code).toBe('invalid-input');
  const approved = await printed(alice, 'approve', id, '--answer', 'Tom, at tom@example.org');
  expect(approved).toMatch(/bob will be sent:\n +│ Tom, at [^@\n]+\n/);
  expect(approved).toContain('\n## Who feeds the \\#cat?\n\nTom, at tom@example.org\n');
  expect(await printed(bob, 'wait', json.request)).toMatch(/│ Tom, at [^@]+typed by alice's owner/);

  alice.write('asked.md', approved.slice(approved.indexOf('## ')));
  await alice.indexed();
  expect((await bob.ask(alice, 'Who feeds the cat?')).answer).toContain('Tom');
});
