import { setTimeout as sleep } from 'node:timers/promises';
import { webSockets } from '@libp2p/websockets';
import { afterReply } from '../../../src/protocol/retrying.ts';
import { newId } from '../../../src/system/random-id.ts';
import { signingPeer, summaryRead } from '../../../test/support/signing-peer.js';
import { noteResult } from '../acts.js';
import { until } from '../world.js';

const UNREACHABLE = { outcome: 'error', code: 'unreachable' };
const EXCHANGES = 4;

/** A new browser of hers, on the WebSocket of the guests' page. */
function browserFor(alice) {
  const { port } = new URL(alice.status.guestUrl);
  const address = `/ip4/127.0.0.1/tcp/${port}/ws/p2p/${alice.address.split('/').at(-1)}`;
  return signingPeer('gran', { id: alice.id, address }, { transports: [webSockets()], encryption: 'noise' });
}

/**
 * Gran opens a new link, asks a question, and has a quote approved, trying again as her page does. The kill comes in
 * one of these exchanges, and is a hit if she had no reply yet.
 */
export async function killForGuest({ world, plan, round }) {
  const { alice, seen } = world;
  const victim = await world.victim(plan);
  const [old, gran] = [world.gran, await browserFor(alice)];
  world.gran = gran;
  const { link } = await alice.call('invite', { guest: 'gran' });
  let [exchanges, isHit, recovery] = [0, false, undefined];

  async function send(message) {
    const sending = gran.send(message).catch(() => {});
    if (exchanges++ === plan.dice % EXCHANGES) {
      isHit = await Promise.race([sending.then(() => false), sleep(plan.delayMs, true)]);
      recovery = victim.kill();
      recovery.catch(() => {});
    }
    const reply = (await sending) ?? UNREACHABLE;
    return reply.outcome === 'refused' ? { ...reply, outcome: 'error' } : reply;
  }

  async function keepAsking(what, message, whenPending) {
    let request = { message, state: 'queued', reply: null, created: Date.now(), attempts: 0 };
    await until(`${what} to end`, async () => {
      request = afterReply(request, await send(message), { firstMs: 0, longestMs: 0 });
      if (request.state === 'pending') await whenPending();
      return request.state === 'done';
    });
    const { outcome, code, content } = request.reply;
    noteResult(seen, { outcome, request: message.body.request, answer: content?.answer });
    seen.resumed.push({ what, outcome: code ?? outcome });
  }

  const joined = await until('gran to join', async () => {
    const reply = await send(gran.joinWith(link));
    return reply.code !== 'unreachable' && reply.code !== 'unavailable' && reply;
  });
  seen.resumed.push({ what: "The guest's link", outcome: joined.code ?? joined.outcome });
  const question = `How long does the sauna take to heat? (guest ${round})`;
  await keepAsking("The guest's question", summaryRead(question));
  const quote = { intent: 'snippet.read', body: { request: newId(16), path: 'shared/cabin.md', question } };
  await keepAsking("The guest's quote", quote, async () => {
    const card = (await alice.call('inbox')).items.find(({ call }) => call?.input.question === question);
    if (card) await alice.call('approve', { id: card.id }).then(() => seen.approvals.push(card.id));
  });
  await recovery;
  if (old) {
    // The new link has ended her old browser's key.
    world.guests.push(old);
    seen.revoked.push(old.id);
  }
  return isHit;
}
