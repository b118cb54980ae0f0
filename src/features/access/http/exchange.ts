import type { IncomingMessage, ServerResponse } from 'node:http';
import type { z } from 'zod';
import { NuncioError, type ErrorCode } from '../../../protocol/errors.ts';
import { parseJson, parse } from '../../../protocol/parse.ts';
import { readCapped } from '../../../system/streams.ts';
import type { Monitoring } from '../../node/monitoring.ts';
import type { Dispatch } from '../dispatch.ts';

export type Access = Monitoring & {
  dispatch: Dispatch;
  running: { consoleServer: { readonly url: string | null } } | undefined;
};

/** A request that has passed the Host and Origin checks. */
export interface Exchange {
  core: Access;
  request: IncomingMessage;
  response: ServerResponse;
  /** The origin that the browser has the console open at. */
  origin: string;
}

export type Route = (exchange: Exchange) => void | Promise<void>;

const SMALL_BODY_BYTES = 4096;

const STATUSES: Partial<Record<ErrorCode, number>> = {
  'signed-out': 401,
  'unknown-token': 401,
  'wrong-passphrase': 403,
  denied: 403,
  'not-found': 404,
  'frame-too-large': 413,
  busy: 429,
  internal: 500,
  unavailable: 503,
};

/** Empty where the request has none of that scheme. */
export function credentialOf({ headers }: IncomingMessage, scheme: 'Bearer' | 'Owner'): string {
  const [, given, credential] = /^(\S+) (\S+)$/.exec(headers.authorization ?? '') ?? [];
  return given === scheme ? credential! : '';
}

export function sendJson(response: ServerResponse, value: unknown, status = 200): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

export function sendFailure(response: ServerResponse, { code, message, hint }: NuncioError): void {
  if (response.headersSent) return void response.destroy();
  return sendJson(response, { error: { code, message, hint } }, STATUSES[code] ?? 400);
}

export async function readBody({ request, response }: Exchange, bytes: number): Promise<string> {
  const text = await readCapped(request.iterator({ destroyOnReturn: false }), bytes);
  if (text !== undefined) return text;
  response.setHeader('connection', 'close');
  throw new NuncioError('frame-too-large', `The request is over the limit of ${bytes} bytes.`);
}

export async function readJson<Schema extends z.ZodType>(
  exchange: Exchange,
  schema: Schema,
  bytes = SMALL_BODY_BYTES,
): Promise<z.output<Schema>> {
  return parse(schema, parseJson(await readBody(exchange, bytes), 'malformed'), 'invalid-input');
}
