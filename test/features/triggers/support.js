import { randomUUID } from 'node:crypto';
import { sign } from '@octokit/webhooks-methods';
import { cardsOf } from '../access/support.js';
import { eventually } from '../agents/runs/support.js';
import { TestNode } from '../../support/node.js';

// The nodes inherit this, and so keep their secrets out of the developer's own keychain.
process.env.DBUS_SESSION_BUS_ADDRESS = 'disabled:';

export const SECRET = 'marmalade on a cold Tuesday';

export const startListening = () => TestNode.start({ settings: { 'webhooks.listen': '127.0.0.1:0' } });

export async function activate(node, name, definition = { note: '{{pull_request.title}}' }, secret = SECRET) {
  await node.call('triggers.add', { name, source: 'github', ...definition });
  await node.call('triggers.secret', { name, secret });
  await node.call('triggers.enable', { name });
}

export const pullRequest = (title, fields = {}) => ({
  action: 'opened',
  repository: { full_name: 'acme/shop' },
  sender: { login: 'carol' },
  pull_request: {
    number: 7,
    title,
    author_association: 'MEMBER',
    base: { ref: 'main' },
    labels: [{ name: 'review' }],
  },
  ...fields,
});

/** Resolves with the status and the outcome, such as "202 accepted". */
export async function post(node, name, headers, body) {
  const response = await fetch(`${node.status.webhookUrl}/${name}`, { method: 'POST', headers, body });
  return `${response.status} ${(await response.json()).outcome}`;
}

export async function fromGitHub(node, name, payload, options = {}) {
  const { id = randomUUID(), event = 'pull_request', secret = SECRET, type = 'application/json' } = options;
  const body = typeof payload === 'string' ? payload : JSON.stringify(payload);
  const headers = {
    'content-type': type,
    'x-github-delivery': id,
    'x-github-event': event,
    'x-hub-signature-256': await sign(secret, body),
  };
  return post(node, name, headers, body);
}

/** The trigger's log, oldest first, once nothing in it waits. */
export function logOf(node, name) {
  return eventually(async () => {
    const { deliveries } = await node.call('triggers.deliveries', { name, last: 20_000 });
    return deliveries.every(({ outcome }) => outcome !== 'waiting') && deliveries;
  });
}

export const outcomesOf = async (node, name) => (await logOf(node, name)).map(({ outcome }) => outcome);

export async function notesOf(node, name) {
  await logOf(node, name);
  const notes = (await cardsOf(node)).filter(({ asker }) => asker === `trigger:${name}`);
  return notes.map(({ summary }) => summary).toSorted();
}
