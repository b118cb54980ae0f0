import type { Core } from '../../actors/core.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import type { QUEUE_METHODS } from '../../protocol/catalog/queue.ts';
import { SERVER_LINES } from '../../queue/external-checks.ts';
import { chooseServer, chosenServer, forgetServer } from '../../queue/external-choice.ts';
import type { Handlers } from '../call.ts';

export function queueTroubles({ running }: Core): string[] {
  const trouble = running?.externalQueue.trouble;
  return trouble ? [`${trouble} The node's own Brain answers.`] : [];
}

async function queueStatus({ home, running }: Core): Promise<Output<'queue.status'>> {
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

export const queueHandlers: Handlers<typeof QUEUE_METHODS> = {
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
