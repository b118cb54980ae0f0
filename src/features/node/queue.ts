import type { Handlers } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import type { QUEUE_METHODS } from '../../protocol/catalog/queue.ts';
import { SERVER_LINES } from '../../queue/external-checks.ts';
import { chooseServer, chosenServer, forgetServer } from '../../queue/external-choice.ts';
import type { ExternalQueue } from '../../queue/external-queue.ts';

export type QueueNeeds = Pick<Parts, 'home' | 'store'> & {
  running: { externalQueue: ExternalQueue } | undefined;
};

export function queueTroubles({ running }: QueueNeeds): string[] {
  const trouble = running?.externalQueue.trouble;
  return trouble ? [`${trouble} The node's own Brain answers.`] : [];
}

async function queueStatus({ home, running }: QueueNeeds): Promise<Output<'queue.status'>> {
  const server = await chosenServer(home);
  const queue = running?.externalQueue;
  return {
    server: server?.name ?? null,
    trouble: (server && (queue ? queue.trouble : 'The node is not running.')) ?? null,
    workers: queue?.workers ?? [],
    ...(queue?.calls ?? { answered: 0, takenBack: 0 }),
    serverLines: SERVER_LINES,
  };
}

export const queueHandlers: Handlers<QueueNeeds, typeof QUEUE_METHODS> = {
  'queue.status': queueStatus,

  async 'queue.use'(core, choice) {
    await chooseServer(core.home, choice);
    await core.running?.externalQueue.apply();
    return queueStatus(core);
  },

  async 'queue.off'(core) {
    await forgetServer(core.home);
    core.running?.externalQueue.stop();
    return queueStatus(core);
  },
};
