import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { frame } from '../../support/raw-peer.js';
import { newSender, signingFriend, signingPeer, summaryRead } from '../../support/signing-peer.js';

const QUESTION = 'When does the ferry leave?';
const ANSWERED = { outcome: 'answered', content: { answer: expect.stringContaining('07:15') } };
let alice, bob, carol, stranger;

beforeAll(async () => {
  const files = {
    'trips/ferry.md': 'The ferry to the island leaves at 07:15.\n',
    'diary.md': 'The ferry company offered me a job in Bergen.\n',
  };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { trips: 'friends' } }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
  carol = await signingFriend('carol', alice);
  stranger = await signingPeer('dave', alice);
});
afterAll(() => Promise.all([carol?.stop(), stranger?.stop(), removeAll(alice, bob)]));

const newestRecord = async () => (await alice.audit()).findLast(({ kind }) => kind === 'served');
const signed = (changes) => carol.sign(alice.id, summaryRead(QUESTION), changes);

/** The sender hears the code, the audit holds it, and the next good question is answered. */
async function expectRefusal(reply, code, peer = carol.id, next = carol) {
  expect(reply).toMatchObject({ code });
  expect(await newestRecord()).toMatchObject({ peer, decision: 'deny', error: code, resources: [] });
  expect(await next.ask(QUESTION)).toMatchObject(ANSWERED);
}

function signedText(text) {
  const { signer } = carol;
  return Buffer.concat([
    Buffer.from(signer.publicKey, 'base64url'),
    signer.sign('envelope', text),
    Buffer.from(text),
  ]);
}

describe('frames', () => {
  test.each([
    ['one byte over the limit', 'frame-too-large', () => frame(Buffer.alloc(64 * 1024 + 1))],
    ['that claims four gigabytes', 'frame-too-large', () => frame('', { length: 0xffff_ffff })],
    ['cut in its payload', 'frame-truncated', () => frame(signed()).subarray(0, -1)],
    ['cut in its header', 'frame-truncated', () => frame(signed()).subarray(0, 5)],
    ['of an unknown kind', 'malformed', () => frame(signed(), { kind: 7 })],
    ['with nothing in it', 'malformed', () => frame('')],
    ['of signed text that is not JSON', 'malformed', () => frame(signedText('{"version":'))],
    ['of signed JSON that is no envelope', 'malformed', () => frame(signedText('null'))],
  ])('a frame %s is %s', async (_what, code, bytes) => {
    await expectRefusal(await carol.sendBytes(bytes()), code);
  });

  test("a stranger's frames have a lower limit", async () => {
    await expectRefusal(
      await stranger.sendBytes(frame(Buffer.alloc(16 * 1024 + 1))),
      'frame-too-large',
      null,
    );
  });
});

describe('envelopes', () => {
  const { body } = summaryRead(QUESTION);

  test.each([
    ['an extra field', 'unknown-field', { level: 'trusted' }],
    ['an extra field in its body', 'unknown-field', { body: { ...body, path: '../identity.json' } }],
    ['a new intent', 'unknown-intent', { intent: 'vault.dump' }],
    ['an intent that every object has', 'unknown-intent', { intent: 'constructor' }],
    ['a later version', 'unsupported-version', { version: 3 }],
    ['an earlier version', 'unsupported-version', { version: 1 }],
    ['a question over the limit', 'malformed', { body: { ...body, question: 'a'.repeat(1001) } }],
    ['another recipient', 'wrong-recipient', { to: newSender('erin').id }],
  ])('an envelope with %s is %s', async (_what, code, changes) => {
    await expectRefusal(await carol.sendPayload(signed(changes)), code);
  });

  test('a question changed after signing is bad-signature', async () => {
    const payload = signed();
    payload.write('train', payload.indexOf('ferry'));
    await expectRefusal(await carol.sendPayload(payload), 'bad-signature');
  });

  test("a friend's id under another key is unknown-key, even over her connection", async () => {
    const payload = stranger.sign(alice.id, summaryRead(QUESTION), { from: carol.id });
    await expectRefusal(await carol.sendPayload(payload), 'unknown-key');
  });

  test('a captured envelope is no use over another connection, and still works for its sender', async () => {
    const payload = signed();
    await expectRefusal(await stranger.sendPayload(payload), 'unknown-key', null);
    expect(await carol.sendPayload(payload)).toMatchObject(ANSWERED);
  });

  test('of one envelope sent twice at once, one is answered', async () => {
    const payload = signed();
    const replies = await Promise.all([carol.sendPayload(payload), carol.sendPayload(payload)]);
    expect(new Set(replies.map((reply) => reply.code ?? reply.outcome))).toEqual(
      new Set(['answered', 'replay']),
    );
  });

  test('a replay is refused, also after a crash', async () => {
    const payload = signed();
    expect(await carol.sendPayload(payload)).toMatchObject(ANSWERED);
    await expectRefusal(await carol.sendPayload(payload), 'replay');

    const lastBeforeCrash = signed();
    expect(await carol.sendPayload(lastBeforeCrash)).toMatchObject(ANSWERED);
    await alice.restart('SIGKILL');
    await Promise.all([carol.hangUp(), stranger.hangUp()]);
    await expectRefusal(await carol.sendPayload(lastBeforeCrash), 'replay');
  });

  test('a request id serves for retries, but not for another question', async () => {
    const message = summaryRead(QUESTION);
    const first = await carol.send(message);
    expect(first).toMatchObject(ANSWERED);
    expect(await carol.send(message)).toEqual(first);
    await expectRefusal(await carol.send(summaryRead('Which island?', message.body.request)), 'malformed');
  });

  test.each([
    [1, '120 minutes ahead of'],
    [-1, '120 minutes behind'],
  ])('a clock 130 seconds off works; at two hours the gap is named (sign %i)', async (sign, gap) => {
    const offBy = (seconds) => carol.sendPayload(signed({ time: Date.now() + sign * seconds * 1000 }));
    expect(await offBy(130)).toMatchObject(ANSWERED);
    const reply = await offBy(7200);
    expect(reply.message).toContain(gap);
    await expectRefusal(reply, 'clock-skew');
  });
});

describe('questions and paths', () => {
  test.each([
    'island ferry leave" OR "Bergen',
    'ferry AND NOT (leave',
    'NEAR(ferry leave, 2)',
    'text:ferry* ^leave -island',
    "island ferry leave'; drop --",
    'ferry\0 leave',
  ])('search syntax is only words: %j', async (question) => {
    const reply = await carol.ask(question);
    expect(reply).toMatchObject(ANSWERED);
    expect(reply.content.answer).not.toContain('Bergen');
    expect(await newestRecord()).toMatchObject({ asked: { question }, resources: ['trips/ferry.md'] });
  });

  test.each(['"', '*', '()', '../diary.md'])('%j finds nothing', async (question) => {
    expect(await carol.ask(question)).toEqual({ outcome: 'not-found' });
  });

  test.each(['..', '../home', 'trips/../../home', '/etc'])('the path %s cannot be labelled', async (path) => {
    const before = (await alice.audit()).at(-1).sequence;
    await expect(alice.call('label', { path, sensitivity: 'friends' })).rejects.toMatchObject({
      code: 'invalid-path',
    });
    expect(await alice.audit({ after: before })).toContainEqual(
      expect.objectContaining({ intent: 'label', decision: 'deny', error: 'invalid-path' }),
    );
    expect(await alice.call('label', { path: './trips/', sensitivity: 'friends' })).toMatchObject({
      path: 'trips',
    });
  });

  test("a stranger's question is denied, and recorded with its key", async () => {
    expect(await stranger.ask(QUESTION)).toEqual({ outcome: 'denied' });
    expect(await newestRecord()).toMatchObject({
      actor: 'stranger',
      publicKey: stranger.signer.publicKey,
      decision: 'deny',
      asked: { question: QUESTION },
    });
  });
});

describe('load', () => {
  test('200 questions in a row, then 50 at once, are each answered and recorded', async () => {
    const replies = [];
    while (replies.length < 200) replies.push(await bob.ask(alice, QUESTION));
    replies.push(...(await Promise.all(Array.from({ length: 50 }, () => bob.ask(alice, QUESTION)))));
    expect(replies.filter(({ answer }) => answer?.includes('07:15'))).toHaveLength(250);
    const records = await alice.audit({ peer: 'bob' });
    expect(records.filter(({ responseType }) => responseType === 'summary')).toHaveLength(250);
    expect(await alice.call('audit.verify')).toMatchObject({ ok: true });
  });

  test('a peer past its rate is refused, and the others are not', async () => {
    // Both are new, since what Carol has asked so far would count against the lower rate.
    const [erin, fay] = [await signingFriend('erin', alice), await signingFriend('fay', alice)];
    onTestFinished(() => Promise.all([erin.stop(), fay.stop()]));
    await alice.call('config.set', { key: 'limits.requestsPerMinute', value: 3 });
    for (let count = 0; count < 3; count++) expect(await erin.ask(QUESTION)).toMatchObject(ANSWERED);
    await expectRefusal(await erin.ask(QUESTION), 'rate-limited', erin.id, fay);
  });
});
