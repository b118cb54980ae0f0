import { LIMITS } from '../../protocol/limits.ts';
import type { Answer } from '../../protocol/link-channel.ts';
import type { DeliveryHead, DeliveryReply } from '../../protocol/link-webhooks.ts';
import type { DiplomatMessage } from '../../protocol/link.ts';

/** Resolves with nothing if the Core gave no reply. */
export type Forward = (head: DeliveryHead, body: Buffer) => Promise<DeliveryReply | undefined>;

/** Each part waits for the last to be taken, so a peer's message is never behind a whole body. */
export function forwarder(askCore: (message: DiplomatMessage, body?: Buffer) => Promise<Answer>): Forward {
  let lastId = 0;
  return async (head, body) => {
    const id = ++lastId;
    let answer = await askCore({ type: 'delivery', id, ...head, bytes: body.length });
    for (let sent = 0; answer === undefined && sent < body.length; sent += LIMITS.requestBytes)
      answer = await askCore({ type: 'delivery-part', id }, body.subarray(sent, sent + LIMITS.requestBytes));
    return Buffer.isBuffer(answer) ? (JSON.parse(answer.toString()) as DeliveryReply) : undefined;
  };
}
