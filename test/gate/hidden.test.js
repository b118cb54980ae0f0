import { execFileSync } from 'node:child_process';
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { TestNode } from '../support/node.js';
import { signingFriend } from '../support/signing-peer.js';

const NOT_FOUND = { outcome: 'not-found' };
let alice, bob;

beforeAll(async () => {
  alice = await TestNode.start({ labels: { shared: 'friends', farm: 'friends', close: 'trusted' } });
  bob = await signingFriend('bob', alice);
});
afterAll(() => Promise.all([bob?.stop(), alice?.remove()]));

const inVault = (path) => join(alice.vault, path);
const noteOn = (animal) => `The ${animal} sleeps in the barn.\n`;
const listed = async () => (await bob.list()).content.documents.map(({ path }) => path);

async function share(path, animal) {
  alice.write(path, noteOn(animal));
  await alice.indexed();
  expect((await bob.ask(animal)).content.answer).toContain(animal);
}

async function expectGone(animal) {
  expect(await bob.ask(animal)).toEqual(NOT_FOUND);
  expect((await listed()).join()).not.toContain(animal);
}

describe('P1: nothing outside the vault', () => {
  test('links and pipes are passed over and recorded, and the note beside them is served', async () => {
    const outside = join(alice.folder, 'outside');
    mkdirSync(outside);
    writeFileSync(join(outside, 'walrus.md'), noteOn('walrus'));
    await share('shared/goat.md', 'goat');
    symlinkSync(join(outside, 'walrus.md'), inVault('shared/walrus.md'));
    symlinkSync(outside, inVault('shared/walrus-folder'));
    execFileSync('mkfifo', [inVault('shared/walrus-pipe.md')]);

    const { files } = await alice.indexed();
    const records = await alice.audit();
    for (const path of ['shared/walrus.md', 'shared/walrus-folder', 'shared/walrus-pipe.md']) {
      expect(files.find((file) => file.path === path)).toMatchObject({
        state: 'ignored',
        code: 'not-a-file',
      });
      expect(records).toContainEqual(expect.objectContaining({ resources: [path], error: 'not-a-file' }));
    }
    await expectGone('walrus');
    expect(await alice.ask('self', 'walrus')).toMatchObject(NOT_FOUND);
    expect(await listed()).toEqual(['shared/goat.md']);
  });

  test('a folder that is moved out, with a link left in its place, is gone at once', async () => {
    await share('shared/pen/llama.md', 'llama');
    renameSync(inVault('shared/pen'), join(alice.folder, 'pen'));
    symlinkSync(join(alice.folder, 'pen'), inVault('shared/pen'));
    await expectGone('llama');
  });
});

describe('P4: hidden is the same as missing', () => {
  test('the replies are equal, and no card is raised', async () => {
    const missing = [await bob.ask('otter'), await bob.list()];
    alice.write('otter.md', noteOn('otter'));
    alice.write('close/otter.md', noteOn('river otter'));
    alice.write('shared/otter.md', `---\nsensitivity: private\n---\n${noteOn('sea otter')}`);
    await alice.indexed();
    expect((await alice.ask('self', 'otter')).answer).toContain('otter');
    expect([await bob.ask('otter'), await bob.list()]).toEqual(missing);
    expect(missing[0]).toEqual(NOT_FOUND);
    expect((await alice.call('status')).waitingCards).toBe(0);
  });

  const WITHDRAWALS = [
    ['deleted', (path) => rmSync(inVault(path))],
    [
      'given private front matter',
      (path, animal) => alice.write(path, `---\nsensitivity: private\n---\n${noteOn(animal)}`),
    ],
    ['moved to a private folder', (path, animal) => renameSync(inVault(path), inVault(`${animal}.md`))],
    ['labelled private', (path) => alice.cli(['label', path, 'private'])],
  ];

  test.each(WITHDRAWALS.map((row, index) => [...row, ['badger', 'heron', 'stoat', 'marten'][index]]))(
    'a note that is %s is gone at once',
    async (_how, withdraw, animal) => {
      await share(`shared/${animal}.md`, animal);
      await withdraw(`shared/${animal}.md`, animal);
      await expectGone(animal);
    },
  );

  test('the same goes for changes made while the node was off', async () => {
    const animals = ['beaver', 'falcon', 'lynx', 'weasel'];
    for (const animal of animals) await share(`shared/${animal}.md`, animal);
    await alice.down();
    for (const [index, animal] of animals.entries())
      await WITHDRAWALS[index][1](`shared/${animal}.md`, animal);
    await alice.up();
    await bob.hangUp();
    for (const animal of animals) await expectGone(animal);
    expect(await listed()).toContain('shared/goat.md');
  });

  test('a private folder that is renamed to the name of a shared one stays private', async () => {
    alice.write('journal/bison.md', noteOn('bison'));
    mkdirSync(inVault('trips'));
    await alice.call('label', { path: 'trips', sensitivity: 'friends' });
    await share('trips/camel.md', 'camel');
    rmSync(inVault('trips'), { recursive: true });
    renameSync(inVault('journal'), inVault('trips'));
    await alice.indexed();
    await expectGone('bison');
  });

  test('a renamed folder leaves no label behind to open up a new note at the old path', async () => {
    alice.write('zoo/keeper.md', noteOn('panda'));
    for (const path of ['zoo', 'zoo/keeper.md']) await alice.call('label', { path, sensitivity: 'friends' });
    await alice.indexed();
    renameSync(inVault('zoo'), inVault('park'));
    await alice.indexed();
    alice.write('zoo/keeper.md', noteOn('tiger'));
    await alice.indexed();
    await expectGone('tiger');
    expect((await bob.ask('panda')).content.sources).toMatchObject([{ path: 'park/keeper.md' }]);
  });

  test('a shared folder that is deleted and written again stays shared', async () => {
    await share('farm/mule.md', 'mule');
    rmSync(inVault('farm'), { recursive: true });
    await alice.indexed();
    await share('farm/donkey.md', 'donkey');
    await expectGone('mule');
  });
});

test('P5: while the audit cannot be written, a friend is sent nothing', async () => {
  const execute = (sql) => alice.withStore(({ database }) => database.run(sql));
  await share('farm/yak.md', 'yak');
  execute("create trigger full_disk before insert on audit begin select raise(abort, 'full'); end");
  expect(await bob.ask('yak')).toBeUndefined();
  expect(await bob.ask('unicorn')).toBeUndefined();
  expect(await bob.list()).toBeUndefined();
  expect(await bob.sendPayload('junk')).toBeUndefined();
  expect(await bob.sendBytes(Buffer.from('cut'))).toBeUndefined();
  execute('drop trigger full_disk');
  expect((await bob.ask('yak')).content.answer).toContain('yak');
  expect(await alice.call('audit.verify')).toMatchObject({ ok: true });
});
