import { once } from 'node:events';
import { request } from 'node:http';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { INSIDE, type Orders } from '../../protocol/agent-sandbox.ts';
import { splice } from '../../system/streams.ts';

const toProxy = (): Socket => connect({ path: INSIDE.proxy, allowHalfOpen: true });

function tunnel(client: Socket, destination: string): void {
  request({ createConnection: toProxy, method: 'CONNECT', path: destination })
    .on('error', () => client.destroy())
    .on('connect', ({ statusCode }, upstream, head) => {
      if (statusCode !== 200) return [client, upstream].forEach((socket) => socket.destroy());
      client.write(head);
      splice(client, upstream);
    })
    .end();
}

async function listen(host: string, port: number, serve: (client: Socket) => void): Promise<number> {
  const server = createServer({ allowHalfOpen: true }, (client) => serve(client.on('error', () => {})));
  await once(server.listen(port, host), 'listening');
  return (server.address() as AddressInfo).port;
}

/** Opens the sandbox's own listeners, and returns the variables that send programs to the proxy. */
export async function openNetwork(loopback: Orders['loopback']): Promise<Record<string, string>> {
  for (const { name, host, port } of loopback) await listen(host, port, (client) => tunnel(client, name));
  const proxy = `http://127.0.0.1:${await listen('127.0.0.1', 0, (client) => splice(client, toProxy()))}`;
  const direct = 'localhost,127.0.0.1,::1';
  return {
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    NO_PROXY: direct,
    http_proxy: proxy,
    https_proxy: proxy,
    no_proxy: direct,
  };
}
