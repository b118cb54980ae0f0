import type { Socket } from 'node:net';
import { NuncioError } from '../protocol/errors.ts';
import { PROTOCOL, refusal } from '../protocol/frames.ts';
import { type Answer, LinkChannel } from '../protocol/link-channel.ts';
import {
  type Configuration,
  type CoreMessage,
  coreMessage,
  type DiplomatMessage,
  type FaultCode,
  type Origin,
} from '../protocol/link.ts';
import { Admission } from './admission.ts';
import { Asker } from './asker.ts';
import { ConnectionBudget } from './connections.ts';
import { HandshakeBudget } from './handshakes.ts';
import { type InboundContext, InboundStream } from './inbound-stream.ts';
import type { DiplomatLimits } from './limits.ts';
import { createNetwork, type Network } from './network.ts';

/** Room for a configuration that lists a hundred thousand bonds. */
const CORE_MESSAGE_BYTES = 8 * 1024 * 1024;

/** Carries frames between peers and the Core until the link closes. */
export async function runDiplomat(link: Socket, limits: DiplomatLimits): Promise<void> {
  const admission = new Admission(limits);
  const budget = new ConnectionBudget(admission, limits);
  const closed = Promise.withResolvers<unknown>();
  const core = new LinkChannel<CoreMessage, DiplomatMessage>(link, {
    schema: coreMessage,
    messageBytes: CORE_MESSAGE_BYTES,
    onMessage,
    onClose: closed.resolve,
  });
  const inbound: InboundContext = {
    limits,
    admission,
    backedUp: new Set(),
    async askCore(message, body) {
      const answer = await core.call(message, body);
      // The link's own "unavailable" was audited by no one.
      return link.destroyed ? undefined : answer;
    },
  };
  let running: { seed: string; node: Network; asker: Asker } | undefined;
  let configured: Promise<Answer> = Promise.resolve(undefined);
  let reportedAddresses = '';

  async function onMessage(message: CoreMessage, body: Buffer): Promise<Answer> {
    if (message.type === 'send') {
      await configured;
      return running?.asker.send(message.to, body);
    }
    if (message.type === 'bonded') {
      admission.setBonded(message.transport, message.bonded);
      return undefined;
    }
    // At once, so that it cannot undo a `bonded` message that came after it.
    admission.configure(message.configuration.bonded, message.configuration.requestsPerMinute);
    configured = configured.then(() => configure(message.configuration));
    return configured;
  }

  async function configure({ transportSeed, listen, lastAddresses }: Configuration): Promise<Answer> {
    if (running?.seed !== transportSeed) {
      await running?.node.stop();
      const node = await createNetwork(transportSeed, limits, new HandshakeBudget(admission, limits));
      budget.watch(node);
      await node.handle(PROTOCOL, (stream, connection) =>
        new InboundStream(stream, connection, inbound).serve(),
      );
      running = { seed: transportSeed, node, asker: new Asker(node, { limits, onFault: reportBadReply }) };
    }
    try {
      await running.node.services.listeners.moveTo(listen, lastAddresses);
    } catch (error) {
      if (!(error instanceof NuncioError)) throw error;
      return refusal(error.code, error.message);
    }
    reportAddresses(true);
    return undefined;
  }

  function reportBadReply(origin: Origin, code: FaultCode): void {
    const release = admission.admit(origin);
    if (typeof release !== 'string') void core.call({ type: 'fault', origin, code }).then(() => release(0));
  }

  /** A laptop that joins another network has new addresses without any new configuration. */
  function reportAddresses(evenIfUnchanged: boolean): void {
    const addresses = running?.node.services.listeners.addresses() ?? [];
    if (!evenIfUnchanged && addresses.join() === reportedAddresses) return;
    reportedAddresses = addresses.join();
    core.notify({ type: 'addresses', addresses });
  }

  const reporter = setInterval(() => {
    budget.closeIdleStrangers();
    const counts = admission.takeDropped();
    if (counts.length > 0) core.notify({ type: 'dropped', counts });
    configured.then(() => reportAddresses(false)).catch((error: unknown) => core.close(error));
  }, limits.reportMs);

  const cause = await closed.promise;
  clearInterval(reporter);
  await configured;
  await running?.node.stop();
  if (cause) throw cause;
}
