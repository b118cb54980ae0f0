// Each act notes in `seen` what it was told. It may be cut short at any step.
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { sign } from '@octokit/webhooks-methods';
import { signingPeer, summaryRead } from '../../test/support/signing-peer.js';

export const WEBHOOK_SECRET = 'a secret for the chaos run';
export const filmPath = (slot) => `shared/film-${slot}.bin`;
const questionFor = (mark) => `How long does the sauna take to heat? (${mark})`;

export function noteResult(seen, { outcome, request, answer, sha256 }) {
  if (outcome === 'answered') seen.replies.push({ request, content: sha256 ? { sha256 } : { answer } });
}

async function fromBob({ bob, seen, step }, method, input) {
  const result = await step(bob.call(method, method === 'wait' ? input : { peer: 'alice', ...input }));
  if (method !== 'wait') seen.requests.push(result.request);
  noteResult(seen, result);
  return result;
}

async function fromPeer({ seen, step }, peer, message) {
  const reply = await step(peer.send(message));
  if (reply?.outcome === 'answered')
    seen.replies.push({ request: message.body.request, content: reply.content });
  return reply;
}

/** Twice at once, as from two devices. */
async function approve({ alice, seen, step }, id) {
  seen.cards.push(id);
  const once = () => step(alice.call('approve', { id })).then(() => seen.approvals.push(id));
  await Promise.allSettled([once(), once()]);
}

async function approveHolding(turn, text) {
  const { items } = await turn.step(turn.alice.call('inbox'));
  const card = items.find(({ call }) => JSON.stringify(call?.input ?? '').includes(text));
  if (card) await approve(turn, card.id);
}

async function approvedForBob(turn, method, input, text) {
  const { request } = await fromBob(turn, method, input);
  await approveHolding(turn, text);
  return fromBob(turn, 'wait', { request, timeout: 0 });
}

export const ACTS = {
  async question(turn) {
    await fromBob(turn, 'ask', { question: questionFor(turn.mark) });
    await fromPeer(turn, turn.carol, summaryRead(questionFor(turn.mark)));
  },

  async quote(turn) {
    const input = { path: 'shared/cabin.md', question: questionFor(turn.mark) };
    const { outcome } = await approvedForBob(turn, 'quote', input, turn.mark);
    // The same words under a new id need an approval of their own.
    if (outcome === 'answered') await fromBob(turn, 'quote', input);
  },

  async transfer(turn) {
    const { bob, seen, step, slot, mark } = turn;
    const input = { path: filmPath(slot), out: join(bob.folder, mark) };
    const { outcome, request } = await approvedForBob(turn, 'get', input, input.path);
    if (outcome !== 'answered') return;
    for (const index of [0, 1]) {
      const { data } = await step(bob.call('file.chunk', { request, index }));
      seen.replies.push({ request, content: { index, sha256: hash('sha256', Buffer.from(data, 'base64')) } });
    }
  },

  async task(turn) {
    const body = {
      request: hash('sha256', turn.mark).slice(0, 16),
      tool: 'dice',
      input: { mark: turn.mark },
    };
    const submit = () => fromPeer(turn, turn.carol, { intent: 'task.submit', body });
    turn.afterwards(submit);
    await submit();
    await approveHolding(turn, turn.mark);
    await Promise.allSettled([submit(), submit()]);
  },

  /** An agent's call, whose effect can be counted: each run of it would add one more rule. */
  async rule(turn) {
    const { alice, seen, step, mark } = turn;
    const denial = { effect: 'deny', kind: 'command', pattern: `owners-${mark}` };
    seen.rules.push((await step(alice.call('rules.add', denial))).rule.id);
    const agent = await alice.connectAsAgent();
    const wish = agent.call('rules.add', { effect: 'allow', kind: 'command', pattern: `agents-${mark}` });
    const { card } = await step(wish.catch((refusal) => refusal)).finally(() => agent.close());
    if (card) await approve(turn, card);
  },

  async revocation(turn) {
    const { alice, seen, step, guests, mark } = turn;
    const guest = await signingPeer(mark, alice);
    guests.push(guest);
    await step(guest.join((await step(alice.call('invite'))).invite));
    await Promise.allSettled([
      fromPeer(turn, guest, summaryRead(questionFor(mark))),
      step(alice.call('revoke', { peer: guest.id })).then(() => seen.revoked.push(guest.id)),
    ]);
  },

  async webhook({ alice, seen, step, mark, afterwards }) {
    const body = JSON.stringify({ title: mark });
    const signature = await sign(WEBHOOK_SECRET, body);
    const headers = { 'x-github-delivery': mark, 'x-github-event': 'push', 'x-hub-signature-256': signature };
    async function deliver() {
      const response = await step(
        fetch(`${alice.status.webhookUrl}/notes`, { method: 'POST', headers, body }),
      );
      if (response.status === 202) seen.deliveries.push(mark);
      await response.arrayBuffer();
    }
    // Only a sender that got no 202 tries again, or the second try would hide a loss.
    afterwards(async () => seen.deliveries.includes(mark) || deliver());
    await deliver();
  },
};
