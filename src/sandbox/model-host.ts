import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import * as z from 'zod';
import { CHAT_PATH, chatMessages, chatRequest, MODEL_LIMITS } from '../protocol/model.ts';
import { MINUTE } from '../protocol/time.ts';
import { socketAddress } from '../system/socket-path.ts';
import { readCapped, passOn } from '../system/streams.ts';
import { takingTurns } from '../system/turns.ts';
import { startModelServer } from './model-server.ts';
import { modelSocketOf, type Places } from './roles.ts';
import { Supervisor } from './supervisor.ts';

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
async function openBridge(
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

/** An empty text is a setting that is unset. */
export interface ModelChoice {
  file: string;
  url: string;
  name: string;
}

/** Keeps up what the owner chose: a confined llama-server, a bridge to their own server, or nothing. */
export class ModelHost {
  server: Supervisor | undefined;
  readonly #places: Places;
  readonly #log: Logger;
  #choice: ModelChoice | undefined;
  #closeBridge: (() => Promise<void>) | undefined;
  readonly #inTurn = takingTurns();
  #isStopped = false;

  constructor(places: Places, log: Logger) {
    this.#places = places;
    this.#log = log.child({ role: 'model' });
  }

  /** For a choice that was accepted before: it does not wait for the model, and keeps trying a broken one. */
  resume(choice: ModelChoice): Promise<void> {
    return this.#change(choice, (server) => server.startInBackground());
  }

  /** Resolves once the model takes requests, and rejects if it cannot. */
  apply(choice: ModelChoice): Promise<void> {
    return this.#change(choice, (server) => server.start());
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.server?.stop();
    await this.#inTurn(() => this.#close());
  }

  #change(choice: ModelChoice, start: (server: Supervisor) => Promise<void> | void): Promise<void> {
    return this.#inTurn(async () => {
      const before = this.#choice;
      if (isDeepStrictEqual(choice, before)) return;
      try {
        await this.#open(choice, start);
      } catch (error) {
        if (before) await this.#open(before, (server) => server.startInBackground());
        throw error;
      }
    });
  }

  async #open(choice: ModelChoice, start: (server: Supervisor) => Promise<void> | void): Promise<void> {
    await this.#close();
    if (this.#isStopped) return;
    const { file, url, name } = choice;
    if (url)
      this.#closeBridge = await openBridge(modelSocketOf('bridge', this.#places), url, name, this.#log);
    if (file) {
      this.server = new Supervisor({
        start: (run) => startModelServer(file, this.#places, this.#log, run),
        onRestart: () => {},
        log: this.#log,
        longestDelayMs: MINUTE,
      });
      await start(this.server);
    }
    this.#choice = choice;
  }

  async #close(): Promise<void> {
    await Promise.all([this.server?.stop(), this.#closeBridge?.()]);
    this.server = this.#closeBridge = undefined;
  }
}
