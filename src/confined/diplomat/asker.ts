import type { Connection, Libp2p } from '@libp2p/interface';
import { peerIdFromString } from '@libp2p/peer-id';
import { NuncioError } from '../../protocol/errors.ts';
import { PROTOCOL, type Refusal, refusal } from '../../protocol/frames.ts';
import type { Destination } from '../../protocol/link.ts';
import { bestConnection, dial } from './dial.ts';
import { type OutboundContext, OutboundStream } from './outbound-stream.ts';

/** Sends the Core's requests, over one stream for each peer. */
export class Asker {
  readonly #node: Libp2p;
  readonly #context: Omit<OutboundContext, 'onRetired'>;
  readonly #streams = new Map<string, Promise<OutboundStream>>();

  constructor(node: Libp2p, context: Omit<OutboundContext, 'onRetired'>) {
    this.#node = node;
    this.#context = context;
  }

  async send(to: Destination, payload: Buffer): Promise<Buffer | Refusal> {
    try {
      const stream = await (this.#streams.get(to.transport) ?? this.#keepNewStream(to));
      return await stream.request(payload);
    } catch (error) {
      return refusal('unreachable', error instanceof NuncioError ? error.message : undefined);
    }
  }

  #keepNewStream(to: Destination): Promise<OutboundStream> {
    const forget = (): void => {
      if (this.#streams.get(to.transport) === opening) this.#streams.delete(to.transport);
    };
    const opening = this.#open(to, forget);
    this.#streams.set(to.transport, opening);
    opening.catch(forget);
    return opening;
  }

  async #open(to: Destination, onRetired: () => void): Promise<OutboundStream> {
    const peer = peerIdFromString(to.transport);
    // A connection that the peer made will do, and is the only way to reach one behind a router.
    const existing = bestConnection(this.#node, peer);
    const reused = existing && (await this.#openOn(existing, onRetired).catch(() => undefined));
    return (
      reused ?? this.#openOn(await dial(this.#node, peer, to.addresses, this.#context.limits), onRetired)
    );
  }

  async #openOn(connection: Connection, onRetired: () => void): Promise<OutboundStream> {
    const { limits } = this.#context;
    const signal = AbortSignal.timeout(limits.handshakeMs);
    try {
      const stream = await connection.newStream(PROTOCOL, { signal, runOnLimitedConnection: true });
      if (stream.status !== 'open' || stream.readableEnded) throw new NuncioError('unreachable');
      return new OutboundStream(stream, connection, { ...this.#context, onRetired });
    } catch (error) {
      // A peer that lost power or changed networks leaves a connection that looks open and is silent.
      if (signal.aborted) connection.abort(error as Error);
      throw error;
    }
  }
}
