import { randomBytes } from 'node:crypto';
import { copyFileSync, mkdirSync, readFileSync, renameSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../src/protocol/limits.ts';
import { DAY } from '../../src/protocol/time.ts';
import { unlessFailing } from '../../src/system/unless-failing.ts';
import { bond, removeAll, TestNode } from '../../test/support/node.js';
import { signingFriend } from '../../test/support/signing-peer.js';
import { install } from '../../test/features/tools/support.js';
import { filmPath, WEBHOOK_SECRET } from './acts.js';
import { FIRST_NOTES, PRIVATE_LABELS } from './notes.js';
import { ACTS_PER_ROUND } from './plan.js';

const PATIENCE_MS = 90_000;

/** Resolves with the first truthy result. An attempt that throws is tried again, since a node may be restarting. */
export async function until(what, attempt) {
  const deadline = Date.now() + PATIENCE_MS;
  let failure;
  for (let pause = 20; Date.now() < deadline; pause = Math.min(250, pause * 1.3)) {
    const result = await attempt().catch((error) => void (failure = error));
    if (result) return result;
    await sleep(pause);
  }
  throw new Error(`Gave up waiting for ${what}. ${failure?.message ?? ''}`, { cause: failure });
}

/** Resolves at the first change beneath a folder that `counts`, or when `otherwise` settles. */
export function firstChange(folder, otherwise, counts = () => true) {
  const { promise, resolve } = Promise.withResolvers();
  const watcher = watch(folder, (_event, name) => counts(name) && resolve()).on('error', resolve);
  otherwise.then(resolve, resolve);
  return promise.finally(() => watcher.close());
}

export const childrenOf = (pid) =>
  (unlessFailing(() => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')) ?? '')
    .split(' ')
    .filter(Boolean)
    .map(Number);

export function setClock(node, days) {
  const file = join(node.folder, 'chaos', 'offset');
  writeFileSync(`${file}.new`, String(days * DAY));
  renameSync(`${file}.new`, file);
}

/** With a clock of its own. */
function start(node) {
  const preload = join(node.folder, 'chaos', 'preload.mjs');
  mkdirSync(join(node.folder, 'chaos'), { recursive: true });
  copyFileSync(join(import.meta.dirname, 'preload.js'), preload);
  setClock(node, 0);
  return node.up({ nodeOptions: [`--import=${preload}`] });
}

const TOLD =
  'replies cards rules requests deliveries approvals revoked lookups resumed upgrades applies healths';

/** Alice answers, Bob's node asks, and Carol is a bare peer. `seen` is what they and the senders were told. */
export class World {
  seen = Object.fromEntries(TOLD.split(' ').map((what) => [what, []]));
  guests = [];

  async start() {
    const files = { ...FIRST_NOTES };
    for (let slot = 0; slot < ACTS_PER_ROUND; slot++)
      files[filmPath(slot)] = randomBytes(LIMITS.chunkBytes + 1);
    const settings = {
      'webhooks.listen': '127.0.0.1:0',
      'guests.listen': '127.0.0.1:0',
      'limits.disclosurePercent': 100,
    };
    // The nodes inherit this, and so keep their secrets out of the developer's own keychain.
    process.env.DBUS_SESSION_BUS_ADDRESS = 'disabled:';
    const labels = { shared: 'friends', ...PRIVATE_LABELS };
    const alice = (this.alice = await TestNode.create({ files, labels, settings }));
    this.bob = await TestNode.create({ name: 'bob' });
    await Promise.all([alice, this.bob].map((node) => start(node)));
    await bond(alice, this.bob);
    this.carol = await signingFriend('carol', alice);
    // Two runs of this tool never give the same output.
    await install(alice, 'dice', 'export default () => ({ roll: Math.random() });');
    await alice.call('rules.add', { effect: 'ask', kind: 'task.submit', pattern: 'dice' });
    await alice.call('triggers.add', { name: 'notes', source: 'github', note: '{{title}}' });
    await alice.call('triggers.secret', { name: 'notes', secret: WEBHOOK_SECRET });
    await alice.call('triggers.enable', { name: 'notes' });
  }

  /** Looks the process up beforehand, so that `kill` strikes at once. That resolves when the node is back. */
  async victim({ node: name, role }) {
    const node = this[name];
    const pid = await node.pidOf(role);
    const recover = async () => {
      // As a service manager would. The node restarts the others by itself.
      if (role === 'core') await node.ended.then(() => start(node));
      node.status = await until(`${name}'s ${role} to be back`, async () => {
        const status = await node.call('status');
        return status.processes.every((each) => each.state !== 'restarting' && each.pid !== pid) && status;
      });
    };
    return {
      kill: () => {
        process.kill(pid, 'SIGKILL');
        return this.whileAsking(recover());
      },
    };
  }

  /** Carol asks for what a shared note says, and for what only private ones do. */
  async lookUp(question = 'Where is the rowing boat?', wanted = 'shed') {
    const asking = [question, 'Where is the treasure buried?'].map((each) => this.carol.ask(each));
    const [{ outcome, content } = {}, prying] = await Promise.all(asking);
    if (outcome === 'answered' || outcome === 'not-found')
      this.seen.lookups.push({ question, wanted, got: content?.answer ?? outcome, pried: prying?.content });
    return outcome === 'answered';
  }

  /** A wrong reply is most likely while the node is only half back, so Carol keeps asking until `work` ends. */
  async whileAsking(work) {
    const ended = work.then(
      () => true,
      () => true,
    );
    do await this.lookUp().catch(() => {});
    while (!(await Promise.race([ended, sleep(100)])));
    return work;
  }

  answersAgain() {
    return until('an answer after the fault', () => this.lookUp());
  }

  async stop() {
    await Promise.all([this.carol, this.gran, ...this.guests].map((peer) => peer?.stop()));
    await removeAll(this.alice, this.bob);
  }
}
