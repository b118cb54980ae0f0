import { hash, randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { download } from '../../../src/clients/cli/download.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { freePorts } from '../../support/ports.js';

const MEBIBYTE = 1024 * 1024;
const RENT =
  '---\ntags: flat\n---\nRent is 900. %% would accept 750 %%\n\nThe door password is kelp-harbour-9.\n';
const LONG = Array.from(
  { length: 40 },
  (_, day) => `On day ${day} the crew ${day === 30 ? 'saw a walrus' : 'rowed along the coast'}.`,
).join(' ');
const FILM = randomBytes(5 * MEBIBYTE + 17);
let alice, bob;
let outputs = 0;

const newOut = () => join(bob.folder, `out-${++outputs}`);
const cards = async () => (await alice.call('inbox')).items;
const partials = () => readdirSync(bob.folder).filter((name) => name.endsWith('.part'));
const get = (path, more) => bob.call('get', { peer: 'alice', path, out: newOut(), ...more });
const quote = (path, question) => bob.call('quote', { peer: 'alice', path, question });
const wait = (request) => bob.call('wait', { request, timeout: 20 });

async function approveLast(answer) {
  const card = (await cards()).at(-1);
  await alice.call('approve', { id: card.id, ...answer });
  return card;
}

async function approved(path, more) {
  const { request } = await get(path, more);
  await approveLast();
  return wait(request);
}

/** Bob's client, which does something just before it pulls the chunk with that index. */
function interrupting(index, interruption) {
  let happened;
  return {
    async call(method, input) {
      if (input.index >= index) await (happened ??= interruption());
      return bob.call(method, input);
    },
  };
}

beforeAll(async () => {
  const files = {
    'shared/rent.md': RENT,
    'shared/log.md': LONG,
    'shared/film.bin': FILM,
    'shared/empty.bin': '',
    'shared/own.md': '---\nsensitivity: private\n---\nRent is due.',
    'shared/broken.md': Buffer.from([0xc3, 0x28]),
    'shared/.env': 'Rent',
    'shared/listed.md': 'Rent is listed.',
    'shared/unlisted.md': 'Rent is unlisted.',
    'diary.md': 'Rent is too high.',
  };
  const settings = { 'network.listen': [`/ip4/127.0.0.1/tcp/${(await freePorts(1))[0]}`] };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { shared: 'friends' }, settings }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
  await alice.call('rules.add', { effect: 'deny', kind: 'read', pattern: 'shared/unlisted.md' });
  await alice.call('rules.add', { effect: 'deny', kind: 'file.read', pattern: 'shared/listed.md' });
});
afterAll(() => removeAll(alice, bob));

describe('quote', () => {
  test('the card shows the exact text, without comments or secrets, and one approval releases it', async () => {
    const { outcome, request } = await quote('shared/rent.md', 'What is the rent?');
    expect(outcome).toBe('pending');
    const card = await approveLast();
    const { answer, sources } = await wait(request);
    expect(answer).toContain('Rent is 900.');
    expect(answer).not.toMatch(/750|kelp/);
    expect(card.shows[0].text).toBe(answer);
    expect(sources).toMatchObject([{ path: 'shared/rent.md' }]);
    expect(await cards()).toEqual([]);
    expect(alice.withStore((store) => store.ledger.accounts())).toHaveLength(1);
  });

  test('"always" covers that document alone, even when the card held no passage', async () => {
    await quote('shared/rent.md', 'Any zebras?');
    expect((await approveLast({ always: true })).always).toMatchObject([{ pattern: 'shared/rent.md' }]);
    expect((await quote('shared/rent.md', 'rent')).outcome).toBe('answered');

    const { outcome, request } = await quote('shared/log.md', 'When did they see a walrus?');
    expect(outcome).toBe('pending');
    await approveLast();
    const { answer } = await wait(request);
    expect(answer).toMatch(/^On day.*saw a walrus.*\.\n\[…]$/s);
    expect(answer.length).toBeLessThanOrEqual(1200);
  });

  test("an agent's quote from the own vault is collected from its card", async () => {
    await alice.call('config.set', { key: 'agents.ceiling', value: 'friends' });
    const agent = await alice.connectAsAgent();
    const { request } = await agent.call('quote', { peer: 'self', path: 'shared/rent.md', question: 'rent' });
    await approveLast();
    expect((await agent.call('wait', { request })).answer).toContain('900');
    agent.close();
  });
});

describe('get', () => {
  test('hidden, unlisted, ignored and missing paths look alike, and raise no card', async () => {
    const hidden = ['own.md', 'broken.md', '.env', 'unlisted.md', 'missing.md'].map(
      (name) => `shared/${name}`,
    );
    for (const path of [...hidden, 'diary.md', 'shared']) {
      expect((await get(path)).outcome, path).toBe('not-found');
      expect((await quote(path, 'rent')).outcome, path).toBe('not-found');
    }
    expect((await get('shared/listed.md')).outcome).toBe('denied');
    await expect(get('shared/../diary.md')).rejects.toMatchObject({ code: 'invalid-path' });
    expect((await bob.audit()).at(-1).error).toBe('invalid-path');
    expect(await cards()).toEqual([]);
  });

  test('the command line asks, the card warns, and wait writes the file once', async () => {
    const words = ['get', 'alice', 'shared/rent.md', '--out', 'rent.md', '--json'];
    const asked = await bob.cli(words, { cwd: bob.folder });
    expect([asked.status, asked.json.outcome]).toEqual([4, 'pending']);
    await expect(approveLast({ always: true })).rejects.toMatchObject({ code: 'invalid-input' });
    const shown = JSON.stringify((await approveLast()).shows);
    expect(shown).toMatch(/shared\/rent.md.*password \(1\).*hidden comments.*front matter/);
    expect(shown).toContain(hash('sha256', RENT));
    expect(shown).not.toMatch(/kelp|750 /);

    const out = join(bob.folder, 'rent.md');
    expect((await bob.cli(['wait', asked.json.request])).status).toBe(0);
    expect(readFileSync(out, 'utf8')).toBe(RENT);
    expect((await bob.cli(words, { cwd: bob.folder })).json.error.code).toBe('unusable-output');
  });

  test('only force replaces a file, and a second wait leaves later edits alone', async () => {
    const result = await approved('shared/empty.bin');
    const { out } = result.delivery;
    writeFileSync(out, 'mine');
    await expect(download(bob.owner, result, 0)).rejects.toMatchObject({ code: 'unusable-output' });
    expect(readFileSync(out, 'utf8')).toBe('mine');

    const forced = await approved('shared/empty.bin', { out, force: true });
    await download(bob.owner, forced, 0);
    expect(readFileSync(out, 'utf8')).toBe('');
    writeFileSync(out, 'edited');
    await download(bob.owner, await wait(forced.request), 0);
    expect(readFileSync(out, 'utf8')).toBe('edited');
  });

  test('two waits for one file take turns, and a closed connection gives up its turn', async () => {
    const result = await approved('shared/film.bin');
    const [gone, first, second] = await Promise.all([1, 2, 3].map(() => bob.connectAsOwner()));
    await gone.call('file.claim', { request: result.request });
    expect([(await download(first, result, 0)).outcome, partials()]).toEqual(['queued', []]);
    gone.close();
    const results = await Promise.all([first, second].map((client) => download(client, result, 60_000)));
    expect(results.map(({ delivery }) => delivery.isWritten)).toEqual([true, true]);
    expect([readFileSync(result.delivery.out).equals(FILM), partials()]).toEqual([true, []]);
  });

  test('a file over the limit is refused, with no card', async () => {
    alice.write('shared/huge.bin', '');
    truncateSync(join(alice.vault, 'shared/huge.bin'), 4096 * MEBIBYTE + 1);
    await alice.indexed();
    await expect(get('shared/huge.bin')).rejects.toMatchObject({ code: 'file-too-large' });
    expect(await cards()).toEqual([]);
  });

  test('a file changed before the approval, or during the transfer, is not delivered', async () => {
    alice.write('shared/draft.bin', FILM);
    await alice.indexed();
    const { request } = await get('shared/draft.bin');
    alice.write('shared/draft.bin', FILM.toReversed());
    await expect(approveLast()).rejects.toMatchObject({ code: 'target-changed' });
    await expect(wait(request)).rejects.toMatchObject({ code: 'target-changed' });

    const result = await approved('shared/draft.bin');
    const client = interrupting(4, async () => alice.write('shared/draft.bin', FILM));
    await expect(download(client, result, 0)).rejects.toMatchObject({ code: 'target-changed' });
    expect([existsSync(result.delivery.out), partials()]).toEqual([false, []]);
  });

  test("an agent's get is a card at home first, and it collects only its own files", async () => {
    const [agent, out] = [await bob.connectAsAgent(), newOut()];
    const { card } = await agent
      .call('get', { peer: 'alice', path: 'shared/log.md', out })
      .catch((error) => error);
    expect(await cards()).toEqual([]);
    await bob.call('approve', { id: card });
    await approveLast();
    await download(agent, await agent.call('wait', { request: card }), 0);
    expect(readFileSync(out, 'utf8')).toBe(LONG);
    const { request } = await approved('shared/log.md');
    await expect(agent.call('file.chunk', { request, index: 0 })).rejects.toMatchObject({
      code: 'not-found',
    });
    agent.close();
  });

  test('a transfer outlives a pause and a restart of both nodes, on one approval', async () => {
    const result = await approved('shared/film.bin');
    const { request, delivery } = result;
    const stopped = await download(
      interrupting(4, () => alice.call('pause')),
      result,
      0,
    );
    expect([stopped.outcome, existsSync(delivery.out), partials().length]).toEqual(['queued', false, 1]);
    await alice.call('resume');
    await Promise.all([alice.restart('SIGKILL'), bob.restart('SIGKILL')]);

    expect((await bob.cli(['wait', request])).status).toBe(0);
    expect(readFileSync(delivery.out).equals(FILM)).toBe(true);
    expect([await cards(), partials()]).toEqual([[], []]);
    const sent = (await alice.audit()).filter(
      ({ asked, responseType }) => responseType === 'chunk' && asked.request === request,
    );
    expect(sent.filter(({ asked }) => asked.index === 0)).toHaveLength(1);
    const last = sent.find(({ asked }) => asked.index === 5);
    expect(last.resources).toEqual(['shared/film.bin']);
    expect(last.left.content).toEqual({
      type: 'chunk',
      index: 5,
      size: 17,
      sha256: hash('sha256', FILM.subarray(-17)),
    });
  });

  test('a transfer outlives a link that stalls for 12 seconds', async () => {
    const result = await approved('shared/film.bin');
    const diplomat = await alice.pidOf('diplomat');
    const stall = async () => {
      process.kill(diplomat, 'SIGSTOP');
      setTimeout(() => process.kill(diplomat, 'SIGCONT'), 12_000);
    };
    await download(interrupting(4, stall), result, 30_000);
    expect(readFileSync(result.delivery.out).equals(FILM)).toBe(true);
    expect(await cards()).toEqual([]);
  }, 60_000);
});
