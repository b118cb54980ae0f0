import type { Socket } from 'node:net';
import { NuncioError } from '../../protocol/errors.ts';
import { PROTOCOL, refusal } from '../../protocol/frames.ts';
import { type Answer, LinkChannel } from '../../protocol/link-channel.ts';
import {
  type Configuration,
  type CoreMessage,
  coreMessage,
  type DiplomatMessage,
  type FaultCode,
  type Origin,
} from '../../protocol/link.ts';
import { Admission, ConnectionBudget, HandshakeBudget } from './admission.ts';
import { Asker } from './asker.ts';
import { type InboundContext, InboundStream } from './inbound-stream.ts';
import type { DiplomatLimits } from './limits.ts';
import { Presence } from './presence.ts';
import { routeTo } from './routes.ts';
import { forwarder, WebhookIntake } from './webhook-intake.ts';
import { WebhookListener } from './webhook-listener.ts';

/** Room for a configuration that lists a hundred thousand bonds. */
const CORE_MESSAGE_BYTES = 8 * 1024 * 1024;

/** Carries frames between peers and the Core until the link closes. */
export async function runDiplomat(link: Socket, limits: DiplomatLimits): Promise<void> {
  const admission = new Admission(limits);
  const budget = new ConnectionBudget(admission, limits);
  const handshakes = new HandshakeBudget(admission, limits);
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
  const intake = new WebhookIntake(
    limits,
    forwarder((message, body) => core.call(message, body)),
  );
  const webhooks = new WebhookListener(limits, intake);
  let running: { madeFor: string; presence: Presence; asker: Asker } | undefined;
  let configured: Promise<Answer> = Promise.resolve(undefined);
  let reportedAddresses = '';
  let reportedReach = '';

  async function onMessage(message: CoreMessage, body: Buffer): Promise<Answer> {
    if (message.type === 'send') {
      await configured;
      return running?.asker.send(running.presence.locate(message.to), body);
    }
    if (message.type === 'route' || message.type === 'relays') {
      await configured;
      if (!running) return undefined;
      const { presence } = running;
      const report =
        message.type === 'route'
          ? routeTo(presence.node, presence.locate(message.to), limits)
          : presence.relayReport();
      return Buffer.from(JSON.stringify(await report));
    }
    if (message.type === 'leave') {
      // Friends keep the addresses that the node will have again when it is back.
      clearInterval(reporter);
      await configured;
      await running?.presence.leave();
      return undefined;
    }
    if (message.type === 'bonded') {
      admission.setBonded(message.transport, message.bonded);
      running?.presence.dropUnwelcome();
      return undefined;
    }
    // At once, so that it cannot undo a `bonded` message that came after it.
    admission.configure(message.configuration.bonded, message.configuration.requestsPerMinute);
    configured = configured.then(() => configure(message.configuration));
    return configured;
  }

  async function configure(configuration: Configuration): Promise<Answer> {
    // libp2p takes its key and its services only when it is made.
    const madeFor = [configuration.transportSeed, configuration.mdns].join();
    if (running?.madeFor !== madeFor) {
      await running?.presence.stop();
      const presence = await Presence.create(
        configuration,
        (peer) => admission.isBonded(peer.toString()),
        limits,
        handshakes,
        (transport, isReserved) => core.notify({ type: 'relay', transport, isReserved }),
      );
      const { node } = presence;
      budget.watch(node);
      await node.handle(
        PROTOCOL,
        (stream, connection) => new InboundStream(stream, connection, inbound).serve(),
        { runOnLimitedConnection: true },
      );
      running = { madeFor, presence, asker: new Asker(node, { limits, onFault: reportBadReply }) };
    }
    try {
      await running.presence.apply(configuration);
      await webhooks.moveTo(configuration.webhooks, configuration.lastWebhookPort);
      await running.presence.node.services.guests.moveTo(configuration.guests);
    } catch (error) {
      if (!(error instanceof NuncioError)) throw error;
      return refusal(error.code, error.message);
    }
    reportAddresses(true);
    core.notify({
      type: 'ports',
      webhooks: webhooks.port,
      guests: running.presence.node.services.guests.port,
    });
    return undefined;
  }

  function reportBadReply(origin: Origin, code: FaultCode): void {
    const release = admission.admit(origin);
    if (typeof release !== 'string') void core.call({ type: 'fault', origin, code }).then(() => release(0));
  }

  /** A laptop that joins another network has new addresses without any new configuration. */
  function reportAddresses(evenIfUnchanged: boolean): void {
    if (!running) return;
    const reach = running.presence.reach();
    if (JSON.stringify(reach) !== reportedReach) core.notify({ type: 'reach', reach });
    reportedReach = JSON.stringify(reach);
    const addresses = running.presence.addresses();
    if (!evenIfUnchanged && addresses.join() === reportedAddresses) return;
    reportedAddresses = addresses.join();
    core.notify({
      type: 'addresses',
      addresses,
      listening: running.presence.node.services.listeners.addresses(),
    });
  }

  const reporter = setInterval(() => {
    budget.closeIdleStrangers();
    for (const counts of [admission.takeDropped(), intake.takeDropped()])
      if (counts.length > 0) core.notify({ type: 'dropped', counts });
    configured
      .then(() => {
        running?.presence.tick();
        reportAddresses(false);
      })
      .catch((error: unknown) => core.close(error));
  }, limits.reportMs);

  const cause = await closed.promise;
  clearInterval(reporter);
  await configured;
  webhooks.close();
  await running?.presence.stop();
  if (cause) throw cause;
}
