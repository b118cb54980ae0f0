import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import * as z from 'zod';
import { CHAT_PATH, chatMessages, chatRequest, MODEL_LIMITS } from '../protocol/model.ts';
import { MINUTE } from '../protocol/time.ts';
import { socketAddress } from '../system/socket-path.ts';
import { readCapped, passOn } from '../system/streams.ts';

const CONNECTIONS = 8;
const LONGEST_LOAD_MS = 5 * MINUTE;
const ERROR_CHARACTERS = 500;
const asked = z.object({ messages: chatMessages });

/** Takes the address as servers print it: bare, with `/v1`, or the whole path. */
function endpointOf(address: string): URL {
  const url = new URL(address);
  url.pathname = url.pathname.replace(/(\/v1(\/chat\/completions)?)?\/*$/, CHAT_PATH);
  // No resolver gets a say in where the notes go.
  if (url.hostname === 'localhost') url.hostname = '127.0.0.1';
  return url;
}

function post(endpoint: URL, body: string, signal: AbortSignal): Promise<IncomingMessage> {
  const headers = { 'content-type': 'application/json' };
  return new Promise((resolve, reject) => {
    request(endpoint, { method: 'POST', headers, agent: false, signal }, resolve)
      .on('error', reject)
      .end(body);
  });
}

/**
 * Follows a request that failed. Ollama gives up loading a model when its client hangs up, so this one waits. It holds
 * no question or note, so what the server says to it can be logged. Returns that, if it is an error.
 */
async function warmUp(endpoint: URL, name: string, closed: AbortSignal): Promise<string | undefined> {
  try {
    const signal = AbortSignal.any([closed, AbortSignal.timeout(LONGEST_LOAD_MS)]);
    const response = await post(endpoint, chatRequest([{ role: 'user', content: 'Hello' }], name, 1), signal);
    const body = (await readCapped(response, MODEL_LIMITS.responseBytes)) ?? '';
    if (response.statusCode === 200) return undefined;
    return `status ${response.statusCode}${name ? '' : ', and model.name is not set'}: ${body.slice(0, ERROR_CHARACTERS)}`;
  } catch (error) {
    return closed.aborted ? undefined : (error as Error).message;
  }
}

/** Gives the Brain one path of the owner's server, and nothing else of it. Returns how to close it. */
export async function openBridge(
  socket: string,
  address: string,
  name: string,
  log: Logger,
): Promise<() => Promise<void>> {
  const endpoint = endpointOf(address);
  const closing = new AbortController();
  let isWarming = false;

  /** The Brain may be hostile, so only its messages are taken, and the request is built anew around them. */
  async function forward(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    if (incoming.method !== 'POST' || incoming.url !== CHAT_PATH) return void outgoing.writeHead(404).end();
    const hangUp = new AbortController();
    outgoing.on('close', () => hangUp.abort());
    const { messages } = asked.parse(
      JSON.parse((await readCapped(incoming, MODEL_LIMITS.requestBytes)) ?? ''),
    );
    const response = await post(endpoint, chatRequest(messages, name), hangUp.signal).catch(() => undefined);
    if (response?.statusCode === 200) return passOn(response, outgoing);
    outgoing.writeHead(response?.statusCode ?? 502).end();
    if (isWarming) return;
    isWarming = true;
    const problem = await warmUp(endpoint, name, closing.signal);
    isWarming = false;
    if (problem) log.warn({ problem }, 'The server at model.url failed.');
  }

  const server = createServer((incoming, outgoing) => {
    forward(incoming, outgoing).catch(() => outgoing.writeHead(400).end());
  });
  server.maxConnections = CONNECTIONS;
  rmSync(socket, { force: true });
  await once(server.listen(socketAddress(socket)), 'listening');
  return async () => {
    closing.abort();
    server.close().closeAllConnections();
    await once(server, 'close');
  };
}
