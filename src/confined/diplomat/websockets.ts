import { once } from 'node:events';
import type { Server } from 'node:net';
import type { AbortOptions, MultiaddrConnection, Transport, Upgrader } from '@libp2p/interface';
import { webSockets, type WebSocketsComponents } from '@libp2p/websockets';
import type { Multiaddr } from '@multiformats/multiaddr';
import { multiaddrToUri } from '@multiformats/multiaddr-to-uri';
import { WebSocket } from 'ws';
import { trustedAuthorities } from '../../system/authorities.ts';
import type { DiplomatLimits } from './limits.ts';

/**
 * The library aborts with close code 1006, which may not be sent: that throws, and the socket stays open.
 * A proper close would wait for a peer that need never answer, so the socket is destroyed.
 */
function terminating(upgrader: Upgrader): Upgrader {
  async function upgrade<Result>(raw: MultiaddrConnection, start: () => Promise<Result>): Promise<Result> {
    const { websocket } = raw as unknown as { websocket: WebSocket };
    Object.assign(raw, { sendReset: () => websocket.terminate() });
    try {
      return await start();
    } catch (error) {
      websocket.terminate();
      throw error;
    }
  }
  return {
    upgradeInbound: (raw, options) => upgrade(raw, () => upgrader.upgradeInbound(raw, options)),
    upgradeOutbound: (raw, options) => upgrade(raw, () => upgrader.upgradeOutbound(raw, options)),
  } as Upgrader;
}

/** In place of Node's own client, which cannot destroy its socket. */
async function connect(address: Multiaddr, maxPayload: number, options: AbortOptions): Promise<WebSocket> {
  const url = multiaddrToUri(address);
  const trust = url.startsWith('wss:') && { secureContext: trustedAuthorities() };
  const websocket = new WebSocket(url, { maxPayload, perMessageDeflate: false, ...trust });
  websocket.binaryType = 'arraybuffer';
  // A close follows each error, and libp2p hears of that.
  websocket.on('error', () => {});
  try {
    await once(websocket, 'open', { signal: options.signal });
    return websocket;
  } catch (error) {
    websocket.terminate();
    throw error;
  }
}

/** libp2p's WebSocket transport, with a cap on each message and sockets that close when they are refused. */
export function boundedWebSockets(components: WebSocketsComponents, limits: DiplomatLimits): Transport {
  const transport = webSockets()(components);
  const [dial, createListener] = [transport.dial.bind(transport), transport.createListener.bind(transport)];
  // Otherwise a message of 100 MiB would be gathered from anyone, before the handshake.
  const maxPayload = limits.unsentBytesPerConnection;
  Object.assign(transport, {
    _connect: (address: Multiaddr, options: AbortOptions) => connect(address, maxPayload, options),
  });
  transport.dial = (address, options) =>
    dial(address, { ...options, upgrader: terminating(options.upgrader) });
  transport.createListener = (options) => {
    const listener = createListener({ ...options, upgrader: terminating(options.upgrader) });
    const { server, wsServer } = listener as unknown as {
      server: Server;
      wsServer: { options: { maxPayload: number } };
    };
    wsServer.options.maxPayload = maxPayload;
    // For a caller that never asks for a WebSocket. Opening one clears the timeout.
    server.on('connection', (socket) => socket.setTimeout(limits.handshakeMs, () => socket.destroy()));
    return listener;
  };
  return transport;
}
