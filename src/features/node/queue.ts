import { X509Certificate } from 'node:crypto';
import type { Handlers } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import type { Input, Output } from '../../protocol/catalog/catalog.ts';
import type { Targets } from '../../protocol/catalog/method.ts';
import type { QUEUE_METHODS } from '../../protocol/catalog/node.ts';
import { invalidInput } from '../../protocol/errors.ts';
import type { ExternalQueue } from '../../queue/external-queue.ts';
import { SERVER_LINES, chooseServer, chosenServer, forgetServer } from '../../queue/external-server.ts';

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

const ONLY_CERTIFICATES = /^(\s*-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----)+\s*$/;

/** A private key beside the certificates would otherwise be kept on the card. */
function certificatesIn(text: string): X509Certificate[] {
  try {
    if (ONLY_CERTIFICATES.test(text))
      return text.match(/-----BEGIN[^]+?END CERTIFICATE-----/g)!.map((each) => new X509Certificate(each));
  } catch {}
  throw invalidInput('The authority must be PEM certificates, and nothing else.');
}

export const queueTargets = {
  'queue-server': (_core, { authority }: Input<'queue.use'>) => ({
    shown: (authority === undefined ? [] : certificatesIn(authority))
      .map(({ subject, fingerprint256 }) => `It would trust ${subject} (SHA-256 ${fingerprint256}).`)
      .join('\n'),
  }),
} satisfies Targets<QueueNeeds>;
