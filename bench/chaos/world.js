import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../src/protocol/limits.ts';
import { bond, removeAll, TestNode } from '../../test/support/node.js';
import { signingFriend } from '../../test/support/signing-peer.js';
import { install } from '../../test/features/tools/support.js';
import { filmPath, WEBHOOK_SECRET } from './acts.js';
import { ACTS_PER_ROUND } from './plan.js';

const PATIENCE_MS = 90_000;

/** Resolves with the first truthy result. An attempt that throws is tried again, since a node may be restarting. */
export async function until(what, attempt) {
  const deadline = Date.now() + PATIENCE_MS;
  let failure;
  while (Date.now() < deadline) {
    const result = await attempt().catch((error) => void (failure = error));
    if (result) return result;
    await sleep(50);
  }
  throw new Error(`Gave up waiting for ${what}. ${failure?.message ?? ''}`, { cause: failure });
}

/** Alice answers, Bob's node asks, and Carol is a bare peer. `seen` is what they and the senders were told. */
export class World {
  seen = { replies: [], cards: [], rules: [], requests: [], deliveries: [], approvals: [], revoked: [] };
  guests = [];

  async start() {
    const files = { 'shared/cabin.md': 'The sauna takes an hour to heat. The rowing boat is in the shed.' };
    for (let slot = 0; slot < ACTS_PER_ROUND; slot++)
      files[filmPath(slot)] = randomBytes(LIMITS.chunkBytes + 1);
    const settings = { 'webhooks.listen': '127.0.0.1:0', 'limits.disclosurePercent': 100 };
    // The nodes inherit this, and so keep their secrets out of the developer's own keychain.
    process.env.DBUS_SESSION_BUS_ADDRESS = 'disabled:';
    const alice = (this.alice = await TestNode.create({ files, labels: { shared: 'friends' }, settings }));
    this.bob = await TestNode.create({ name: 'bob' });
    await Promise.all([alice.up(), this.bob.up()]);
    await bond(alice, this.bob);
    this.carol = await signingFriend('carol', alice);
    // Two runs of this tool never give the same output.
    await install(alice, 'dice', 'export default () => ({ roll: Math.random() });');
    await alice.call('rules.add', { effect: 'ask', kind: 'task.submit', pattern: 'dice' });
    await alice.call('triggers.add', { name: 'notes', source: 'github', note: '{{title}}' });
    await alice.call('triggers.secret', { name: 'notes', secret: WEBHOOK_SECRET });
    await alice.call('triggers.enable', { name: 'notes' });
  }

  /** The Core is started again as a service manager would do it. The node restarts the others by itself. */
  async recover(node, role, killedPid) {
    if (role === 'core') await node.ended.then(() => node.up());
    node.status = await until(`${node.name}'s ${role} to be back`, async () => {
      const status = await node.call('status');
      const isBack = status.processes.every(({ pid }) => pid !== null && pid !== killedPid);
      return isBack && status;
    });
  }

  async stop() {
    await Promise.all([this.carol, ...this.guests].map((peer) => peer?.stop()));
    await removeAll(this.alice, this.bob);
  }
}
