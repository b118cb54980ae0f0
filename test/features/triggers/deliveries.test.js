import { createHmac, randomBytes } from 'node:crypto';
import { sign } from '@octokit/webhooks-methods';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { codeOf } from '../access/support.js';
import {
  activate,
  fromGitHub,
  logOf,
  notesOf,
  outcomesOf,
  post,
  pullRequest,
  SECRET,
  startListening,
} from './support.js';

let node;
beforeAll(async () => void (node = await startListening()));
afterAll(() => node?.remove());

test("GitHub's form encoding, and a byte order mark, give the same note as JSON", async () => {
  await activate(node, 'form');
  const title = 'C++ & 100% done';
  const form = new URLSearchParams({ payload: JSON.stringify(pullRequest(title)) }).toString();
  expect(await fromGitHub(node, 'form', form, { type: 'application/x-www-form-urlencoded' })).toBe(
    '202 accepted',
  );
  expect(await fromGitHub(node, 'form', pullRequest(title))).toBe('202 accepted');
  expect(await fromGitHub(node, 'form', `\ufeff${JSON.stringify(pullRequest(title))}`)).toBe('202 accepted');
  expect(await notesOf(node, 'form')).toEqual([title, title, title]);
});

test('a ping says connected, a body that is not JSON is refused, and neither runs', async () => {
  await activate(node, 'ping');
  expect(await fromGitHub(node, 'ping', { hook_id: 1 }, { event: 'ping' })).toBe('202 connected');
  expect(await fromGitHub(node, 'ping', '{"cut')).toBe('400 unreadable');
  expect(await fromGitHub(node, 'absent', {})).toBe('404 not-found');
  expect(await notesOf(node, 'ping')).toEqual([]);
});

test('unsigned and wrongly signed requests run nothing, and the one resent after the fix runs once', async () => {
  await activate(node, 'signed');
  const body = JSON.stringify(pullRequest('Resent'));
  const signature = await sign(SECRET, body);
  const headers = { 'x-github-delivery': 'one', 'x-github-event': 'pull_request' };
  const signed = (value) => ({ ...headers, 'x-hub-signature-256': value });
  for (const each of [
    headers,
    signed('sha256='),
    signed(signature.slice(0, -1)),
    signed(await sign('other', body)),
  ])
    expect(await post(node, 'signed', each, body)).toBe('401 rejected');
  expect(await post(node, 'signed', signed(signature), `${body} `)).toBe('401 rejected');
  expect(await post(node, 'signed', headers, 'not JSON')).toBe('401 rejected');
  expect(await notesOf(node, 'signed')).toEqual([]);
  expect(await post(node, 'signed', signed(signature), body)).toBe('202 accepted');
  expect(await post(node, 'signed', signed(signature), body)).toBe('202 duplicate');
  expect(await notesOf(node, 'signed')).toEqual(['Resent']);
});

test('Standard Webhooks: the id and a fresh time are signed too', async () => {
  const secret = `whsec_${randomBytes(24).toString('base64')}`;
  await activate(
    node,
    'standard',
    { source: 'standard', event: ['invoice.paid'], note: '{{data.id}}' },
    secret,
  );
  const body = JSON.stringify({ type: 'invoice.paid', data: { id: 'für-Jörg' } });
  const headers = (time) => ({
    'webhook-id': 'one',
    'webhook-timestamp': String(Math.floor(time / 1000)),
    'webhook-signature': `v1,AAAA ${new Webhook(secret).sign('one', new Date(time), body)}`,
  });
  for (const wrong of [
    headers(Date.now() - 600_000),
    headers(Date.now() + 600_000),
    { ...headers(Date.now()), 'webhook-id': 'two' },
  ])
    expect(await post(node, 'standard', wrong, body)).toBe('401 rejected');
  expect(await post(node, 'standard', headers(Date.now()), body)).toBe('202 accepted');
  expect(await notesOf(node, 'standard')).toEqual(['für-Jörg']);
  expect(await codeOf(node.call('triggers.secret', { name: 'standard', secret: '!!!' }))).toBe(
    'invalid-input',
  );
});

test('Standard Webhooks messages with one body each run, and a replay or a retry of either does not', async () => {
  const secret = `whsec_${Buffer.from('a key for the daily ping').toString('base64')}`;
  await activate(node, 'daily', { source: 'standard', note: 'Good morning' }, secret);
  const body = JSON.stringify({ type: 'day.began' });
  const signed = (id, secondsAgo) => {
    const seconds = Math.floor(Date.now() / 1000) - secondsAgo;
    const signature = new Webhook(secret).sign(id, new Date(seconds * 1000), body);
    return { 'webhook-id': id, 'webhook-timestamp': String(seconds), 'webhook-signature': signature };
  };
  const [monday, tuesday] = [signed('monday', 60), signed('tuesday', 30)];
  for (const headers of [
    monday,
    tuesday,
    monday,
    tuesday,
    signed('monday', 0),
    { ...monday, 'webhook-id': 'friday' },
    signed('', 0),
  ])
    await post(node, 'daily', headers, body);
  expect(await outcomesOf(node, 'daily')).toEqual([
    'ran',
    'ran',
    'duplicate',
    'duplicate',
    'duplicate',
    'rejected',
    'rejected',
  ]);
});

const CLOUD = { repository: { full_name: 'acme/shop' } };
const SERVER = { repository: { slug: 'shop', project: { key: 'ACME' } } };
test.each([
  [
    'pullrequest:created',
    'x-request-uuid',
    { ...CLOUD, pullrequest: { id: 3, destination: { branch: { name: 'main' } } } },
    'acme/shop#3',
  ],
  [
    'repo:push',
    'x-request-uuid',
    { ...CLOUD, push: { changes: [{ new: null }, { new: { type: 'branch', name: 'main' } }] } },
    'acme/shop@main',
  ],
  [
    'pr:opened',
    'x-request-id',
    { pullRequest: { id: 3, toRef: { displayId: 'main', ...SERVER } } },
    'ACME/shop#3',
  ],
  [
    'repo:refs_changed',
    'x-request-id',
    { ...SERVER, changes: [{ ref: { id: 'refs/heads/main', displayId: 'main', type: 'BRANCH' } }] },
    'ACME/shop@main',
  ],
])("Bitbucket's %s is read", async (event, idHeader, payload, subject) => {
  const name = event.replace(':', '-');
  await activate(node, name, {
    source: 'bitbucket',
    event: [event],
    repository: ['acme/shop'],
    branch: ['main'],
    note: '{{subject}}',
  });
  const send = (secret, body) =>
    post(
      node,
      name,
      {
        'x-event-key': event,
        [idHeader]: 'one',
        'x-hub-signature': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
      },
      body,
    );
  expect(await send('other', JSON.stringify(payload))).toBe('401 rejected');
  expect(await send(SECRET, JSON.stringify(payload))).toBe('202 accepted');
  expect(await send(SECRET, JSON.stringify(payload, null, 1))).toBe('202 duplicate');
  expect(await notesOf(node, name)).toEqual([subject]);
});

test('a push to another branch is logged with what was expected, and a dry run runs nothing', async () => {
  const definition = { source: 'github', event: ['push'], note: 'Pushed to {{branch}}' };
  await activate(node, 'push', { ...definition, branch: ['main'] });
  expect(await fromGitHub(node, 'push', { ref: 'refs/heads/dev' }, { event: 'push', id: 'to-dev' })).toBe(
    '202 no-match',
  );
  const reason = 'Expected branch main, but it was dev.';
  expect((await node.cli(['triggers', 'deliveries'])).stdout).toContain(reason);
  expect(await node.call('triggers.test', { delivery: 'to-dev' })).toEqual({ outcome: 'no-match', reason });
  await node.call('triggers.add', { name: 'push', ...definition, branch: ['main,dev'], replace: true });
  expect(await node.call('triggers.test', { delivery: 'to-dev' })).toMatchObject({ work: 'Pushed to dev' });
  expect(await outcomesOf(node, 'push')).toEqual(['no-match']);
  expect(await notesOf(node, 'push')).toEqual([]);
});

test('a body of many parts leaves its note, and its signature still holds in a replay', async () => {
  await activate(node, 'large');
  const payload = { padding: 'ü'.repeat(3e6), ...pullRequest('At the end') };
  expect(await fromGitHub(node, 'large', payload)).toBe('202 accepted');
  await node.call('triggers.replay', { delivery: String((await logOf(node, 'large'))[0].number) });
  expect(await notesOf(node, 'large')).toEqual(['At the end', 'At the end']);
});

test("a replay is the owner's, checks the signature again, and counts as the delivery's run", async () => {
  await activate(node, 'replay');
  await node.call('triggers.pause', { name: 'replay' });
  expect(await fromGitHub(node, 'replay', pullRequest('Late'))).toBe('202 inactive');
  await node.call('triggers.enable', { name: 'replay' });
  const delivery = String((await logOf(node, 'replay'))[0].number);
  const agent = await node.connectAsAgent();
  expect(await codeOf(agent.call('triggers.replay', { delivery }))).toBe('approval-required');
  expect(await codeOf(agent.call('triggers.test', { delivery }))).toBe('owner-only');
  expect(await notesOf(node, 'replay')).toEqual([]);
  await node.call('triggers.replay', { delivery });
  expect(await fromGitHub(node, 'replay', pullRequest('Late'))).toBe('202 duplicate');
  await node.call('triggers.secret', { name: 'replay', secret: 'another secret altogether' });
  expect(await codeOf(node.call('triggers.replay', { delivery }))).toBe('bad-signature');
  expect(await notesOf(node, 'replay')).toEqual(['Late']);
});
