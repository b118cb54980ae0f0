import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { connect, type ConnectionOptions } from 'node:tls';
import { socketAddress } from '../system/socket-path.ts';
import { splice } from '../system/streams.ts';

const CONNECTIONS = 8;

/** A unix socket that leads to one server, over verified TLS. What is behind it has no say in where. */
export async function openQueueBridge(socket: string, destination: ConnectionOptions): Promise<Server> {
  const server = createServer((inner) => {
    const outer = connect(destination).setNoDelay();
    const close = (): void => {
      inner.destroy();
      outer.destroy();
    };
    for (const side of [inner, outer]) side.on('error', close).on('close', close);
    outer.once('secureConnect', () => splice(inner, outer));
  });
  server.maxConnections = CONNECTIONS;
  await once(server.listen(socketAddress(socket)), 'listening');
  return server;
}
