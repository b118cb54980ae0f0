import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import split from 'split2';
import { asLocalError, NuncioError, type ErrorCode } from '../../protocol/errors.ts';
import { RPC_LINE_BYTES } from '../../protocol/limits.ts';
import { rpcRequest, type RpcResponse } from '../../protocol/rpc.ts';
import { jsonLineInSlices } from '../../system/json-in-slices.ts';
import { socketAddress } from '../../system/socket-path.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import { CardRaised } from './call-card.ts';
import type { Session } from './session.ts';

type Callable = Pick<Session, 'call'>;

const PARSE_ERROR = -32_700;
const INVALID_REQUEST = -32_600;
const REFUSED = -32_000;
const STANDARD_CODES: Partial<Record<ErrorCode, number>> = {
  'unknown-method': -32_601,
  'invalid-input': -32_602,
  internal: -32_603,
};
const LONGEST_BATCH = 100;

function failure(
  id: RpcResponse['id'],
  error: NuncioError,
  number = STANDARD_CODES[error.code] ?? REFUSED,
): RpcResponse {
  const data = {
    code: error.code,
    hint: error.hint,
    card: error instanceof CardRaised ? error.card : undefined,
  };
  return { jsonrpc: '2.0', id, error: { code: number, message: error.message, data } };
}

const unread = (why: string, number: number): RpcResponse =>
  failure(null, new NuncioError('malformed', why), number);

async function answerOne(session: Callable, value: unknown): Promise<RpcResponse | undefined> {
  const request = rpcRequest.safeParse(value).data;
  if (!request) return unread('That is not a JSON-RPC 2.0 request.', INVALID_REQUEST);
  const id = request.id ?? null;
  const response = await session.call(request.method, request.params).then(
    (result): RpcResponse => ({ jsonrpc: '2.0', id, result }),
    (error: unknown) => failure(id, asLocalError(error)),
  );
  return request.id === undefined ? undefined : response;
}

/** The response to a request or a batch; nothing for notifications. */
export async function answerRpc(
  session: Callable,
  text: string,
): Promise<RpcResponse | RpcResponse[] | undefined> {
  const value = unlessFailing((): unknown => JSON.parse(text));
  if (value === undefined) return unread('That is not valid JSON.', PARSE_ERROR);
  if (!Array.isArray(value) || value.length === 0 || value.length > LONGEST_BATCH)
    return answerOne(session, value);
  const responses: RpcResponse[] = [];
  for (const request of value) {
    const response = await answerOne(session, request);
    if (response) responses.push(response);
  }
  return responses.length > 0 ? responses : undefined;
}

/** The bytes of a reply. Three levels down in a response are the items of its result's lists. */
export const lineOf = (reply: RpcResponse | RpcResponse[]): Promise<Buffer[]> =>
  jsonLineInSlices(reply, Array.isArray(reply) ? 4 : 3);

async function send(socket: Socket, response: RpcResponse | RpcResponse[]): Promise<void> {
  const data = 'result' in response && (response.result as { data?: unknown } | undefined)?.data;
  const parts = Buffer.isBuffer(data)
    ? [...(await lineOf({ ...(response as RpcResponse), result: { data: '' }, rawBytes: data.length })), data]
    : await lineOf(response);
  if (socket.writable) for (const part of parts) socket.write(part);
}

const CALLS_IN_FLIGHT = 256;

export function serveConnection(socket: Socket, session: Session): void {
  const lines = socket.pipe(split('\n', { maxLength: RPC_LINE_BYTES }));
  let inFlight = 0;
  const pace = (): void => {
    if (inFlight === 0 && lines.readableEnded) socket.end();
    else if (inFlight < CALLS_IN_FLIGHT && !socket.writableNeedDrain) lines.resume();
    else lines.pause();
  };
  const answer = async (line: string): Promise<void> => {
    inFlight += 1;
    pace();
    const response = await answerRpc(session, line);
    if (response) await send(socket, response);
    inFlight -= 1;
    pace();
  };
  lines.on('data', (line: string) => line.trim() && void answer(line));
  lines.on('end', pace);
  lines.on('error', () => {
    socket.write(
      `${JSON.stringify(failure(null, new NuncioError('frame-too-large', `A call may take ${RPC_LINE_BYTES} bytes.`)))}\n`,
    );
    socket.destroySoon();
  });
  socket.on('drain', pace);
  // A caller that stops sending still gets its answers, but nothing waits on its behalf any longer.
  socket.on('end', () => session.close());
  socket.on('close', () => session.close());
  socket.on('error', () => socket.destroy());
}

/** JSON-RPC 2.0, one message a line. Returns the function that closes it. A cap on the owner's socket would let an agent lock the owner out. */
export async function listenForControl(
  path: string,
  newSession: () => Session,
  mostConnections = Infinity,
): Promise<() => void> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket.on('close', () => sockets.delete(socket)));
    serveConnection(socket, newSession());
  });
  server.maxConnections = mostConnections;
  rmSync(path, { force: true });
  await once(server.listen(socketAddress(path)), 'listening');
  chmodSync(path, 0o600);
  return () => {
    server.close();
    for (const socket of sockets) socket.destroySoon();
  };
}
