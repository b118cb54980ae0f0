import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { TestNode } from '../support/node.js';
import { joinByThePage, randomId, sha256 } from './by-the-page.js';

const FERRY = 'The ferry leaves at seven.';
let alice;

beforeAll(async () => {
  const settings = { 'guests.listen': '127.0.0.1:0' };
  alice = await TestNode.start({ files: { 'ferry.md': FERRY }, labels: { '.': 'friends' }, settings });
});
afterAll(() => alice?.remove());

test.each([
  ['an invite', {}],
  ["a guest's link", { guest: 'mum' }],
])(
  'with %s, a client written from the page joins, asks, passes a question and gets a file',
  async (_, input) => {
    const { invite, link } = await alice.call('invite', input);
    const client = await joinByThePage(link ?? invite);
    onTestFinished(client.stop);
    async function withApproval(intent, body, answer) {
      expect(await client.send(intent, body)).toEqual({ outcome: 'pending', until: expect.any(Number) });
      await alice.call('approve', { id: (await alice.call('inbox')).items.at(-1).id, answer });
      return (await client.send(intent, body)).content;
    }
    const ask = (question) => client.send('summary.read', { request: randomId(), question });

    expect((await ask('When does the ferry leave?')).content).toMatchObject({
      answer: FERRY,
      sources: [{ path: 'ferry.md' }],
    });
    const question = 'Who feeds the cat?';
    expect(await ask(question)).toEqual({ outcome: 'not-found' });
    expect(await withApproval('owner.ask', { request: randomId(), question }, 'Tom does.')).toEqual({
      type: 'typed',
      answer: 'Tom does.',
      byOwner: true,
    });

    const request = randomId();
    expect(await withApproval('file.read', { request, path: 'ferry.md' })).toEqual({
      type: 'file',
      size: FERRY.length,
      sha256: sha256(FERRY).toString('hex'),
    });
    expect(String((await client.send('file.chunk', { request, index: 0 })).bytes)).toBe(FERRY);
    expect(await client.send('summary.read', { request, question })).toMatchObject({ code: 'malformed' });

    await client.hangUp();
    await alice.call('key.rotate');
    await expect.poll(async () => (await ask('When does the ferry leave?')).content?.answer).toBe(FERRY);
  },
);
