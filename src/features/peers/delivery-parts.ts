import { NuncioError } from '../../protocol/errors.ts';
import { refusal } from '../../protocol/frames.ts';
import type { Answer } from '../../protocol/link-channel.ts';
import {
  DELIVERY_LIMITS,
  type DeliveryHead,
  type DeliveryReply,
  type DeliveryStart,
} from '../../protocol/link-webhooks.ts';
import { LINK_LIMITS } from '../../protocol/link.ts';

type Deliver = (head: DeliveryHead, body: Buffer) => Promise<DeliveryReply>;

interface Unfinished {
  head: DeliveryHead;
  body: Buffer;
  filled: number;
  expiry: NodeJS.Timeout;
}

/** Puts webhook bodies together from their parts, within caps that do not rely on the Diplomat. */
export class DeliveryParts {
  readonly #deliver: Deliver;
  readonly #unfinished = new Map<number, Unfinished>();
  /** Every body that is being filled or handled. */
  readonly #held = new Set<Buffer>();

  constructor(deliver: Deliver) {
    this.#deliver = deliver;
  }

  async start({ id, name, headers, bytes }: DeliveryStart): Promise<Answer> {
    this.#abandon(id);
    const total = this.#held.values().reduce((sum, body) => sum + body.length, bytes);
    if (this.#held.size >= DELIVERY_LIMITS.inFlight || total > DELIVERY_LIMITS.bytesInFlight)
      return refusal('busy');
    const body = Buffer.alloc(bytes);
    const expiry = setTimeout(() => this.#abandon(id), LINK_LIMITS.answerMs).unref();
    this.#held.add(body);
    this.#unfinished.set(id, { head: { name, headers }, body, filled: 0, expiry });
    return this.add(id, Buffer.alloc(0));
  }

  /** Answers with nothing until the body is whole. */
  async add(id: number, part: Buffer): Promise<Answer> {
    const delivery = this.#unfinished.get(id);
    if (!delivery) return refusal('not-found');
    const { head, body } = delivery;
    if (delivery.filled + part.length > body.length) {
      this.#abandon(id);
      throw new NuncioError('frame-too-large');
    }
    delivery.filled += part.copy(body, delivery.filled);
    if (delivery.filled < body.length) return undefined;
    clearTimeout(delivery.expiry);
    this.#unfinished.delete(id);
    try {
      const { status, outcome } = await this.#deliver(head, body);
      return Buffer.from(JSON.stringify({ status, outcome }));
    } finally {
      this.#held.delete(body);
    }
  }

  abandonUnfinished(): void {
    for (const id of this.#unfinished.keys()) this.#abandon(id);
  }

  #abandon(id: number): void {
    const delivery = this.#unfinished.get(id);
    if (!delivery) return;
    clearTimeout(delivery.expiry);
    this.#held.delete(delivery.body);
    this.#unfinished.delete(id);
  }
}
