import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import * as z from 'zod';
import { CHAT_PATH, chatMessages, chatRequest, MODEL_LIMITS } from '../protocol/model.ts';
import { readCapped } from '../system/read-capped.ts';
import { socketAddress } from '../system/socket-path.ts';
import { passOn } from '../system/splice.ts';

const CONNECTIONS = 8;
const asked = z.object({ messages: chatMessages });

/** Takes the address as servers print it: bare, with `/v1`, or the whole path. */
function endpointOf(address: string): URL {
  const url = new URL(address);
  url.pathname = url.pathname.replace(/(\/v1(\/chat\/completions)?)?\/*$/, CHAT_PATH);
  // No resolver gets a say in where the notes go.
  if (url.hostname === 'localhost') url.hostname = '127.0.0.1';
  return url;
}

/** The Brain may be hostile, so only its messages are taken, and the request is built anew around them. */
async function forward(
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  endpoint: URL,
  name: string,
): Promise<void> {
  if (incoming.method !== 'POST' || incoming.url !== CHAT_PATH) return void outgoing.writeHead(404).end();
  const { messages } = asked.parse(JSON.parse((await readCapped(incoming, MODEL_LIMITS.requestBytes)) ?? ''));
  const headers = { 'content-type': 'application/json' };
  const upstream = request(endpoint, { method: 'POST', headers, agent: false }, (response) => {
    if (response.statusCode === 200) passOn(response, outgoing);
    else outgoing.writeHead(502).end();
  });
  outgoing.on('close', () => upstream.destroy());
  upstream.on('error', () => outgoing.destroy()).end(chatRequest(messages, name));
}

/** Gives the Brain one path of the owner's server, and nothing else of it. Returns how to close it. */
export async function openBridge(
  socket: string,
  address: string,
  name: string,
): Promise<() => Promise<void>> {
  const endpoint = endpointOf(address);
  const server = createServer((incoming, outgoing) => {
    forward(incoming, outgoing, endpoint, name).catch(() => outgoing.writeHead(400).end());
  });
  server.maxConnections = CONNECTIONS;
  rmSync(socket, { force: true });
  await once(server.listen(socketAddress(socket)), 'listening');
  return async () => {
    server.close().closeAllConnections();
    await once(server, 'close');
  };
}
