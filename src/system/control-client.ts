import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { Arguments, MethodName, Output } from '../protocol/catalog/catalog.ts';
import { NuncioError } from '../protocol/errors.ts';
import { RPC_LINE_BYTES } from '../protocol/limits.ts';
import type { RpcResponse } from '../protocol/rpc.ts';
import { socketAddress } from './socket-path.ts';

/** An error from the node. With `approval-required` it names the card. */
export class RemoteError extends NuncioError {
  card: string | undefined;
}

export interface Client {
  call<Name extends MethodName>(method: Name, input: Arguments<Name>): Promise<Output<Name>>;
  call(method: string, input: unknown): Promise<unknown>;
  /** Resolves when the node has closed the connection. */
  readonly closed: Promise<unknown>;
  close(): void;
}

export function resultIn(response: RpcResponse): unknown {
  if ('result' in response) return response.result;
  const { message, data } = response.error;
  throw Object.assign(new RemoteError(data.code, message, data.hint), { card: data.card });
}

export const requestLine = (id: number, method: string, params: unknown): string =>
  JSON.stringify({ jsonrpc: '2.0', id, method, params });

export async function connectToSocket(path: string): Promise<Client> {
  const socket = connect(socketAddress(path));
  await once(socket, 'connect');
  return clientOn(socket);
}

/** Makes the listener that cuts a socket's bytes into responses: a line each, and then its raw `data` if it has any. */
function responseReader(onResponse: (response: RpcResponse) => void): (received: Buffer) => void {
  const pieces: Buffer[] = [];
  let response: RpcResponse | undefined;
  let rawBytesLeft = 0;
  return (received) => {
    for (let rest = received; rest.length > 0;) {
      const end = rawBytesLeft > 0 ? rawBytesLeft : rest.indexOf('\n') + 1 || Infinity;
      pieces.push(rest.subarray(0, end));
      rawBytesLeft = Math.max(0, rawBytesLeft - rest.length);
      if (end > rest.length) return;
      rest = rest.subarray(end);
      const whole = Buffer.concat(pieces.splice(0));
      response = response
        ? { jsonrpc: '2.0', id: response.id, result: { data: whole } }
        : (JSON.parse(whole.toString()) as RpcResponse);
      rawBytesLeft = ('rawBytes' in response && response.rawBytes) || 0;
      if (rawBytesLeft > 0) continue;
      onResponse(response);
      response = undefined;
    }
  };
}

export function clientOn(socket: Socket): Client {
  const waiting = new Map<RpcResponse['id'], (response: RpcResponse) => void>();
  const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
  const read = responseReader((response) => {
    // An error without an id is about the connection, and so about every call on it.
    for (const id of response.id === null ? waiting.keys() : [response.id]) waiting.get(id)?.(response);
  });
  socket.on('data', (received: Buffer) => {
    try {
      read(received);
    } catch {
      socket.destroy();
    }
  });
  const lost = (id: number): RpcResponse => ({
    jsonrpc: '2.0',
    id,
    error: { code: 0, message: 'The node stopped before it answered.', data: { code: 'not-running' } },
  });
  void closed.then(() => waiting.forEach((settle, id) => settle(lost(id as number))));
  let calls = 0;
  async function call(method: string, params: unknown): Promise<unknown> {
    const id = ++calls;
    if (socket.destroyed) return resultIn(lost(id));
    const line = requestLine(id, method, params);
    // The node would hang up in the middle of it, which looks as if it had stopped.
    if (Buffer.byteLength(line) > RPC_LINE_BYTES)
      throw new NuncioError('frame-too-large', `A call may take ${RPC_LINE_BYTES} bytes.`);
    socket.write(`${line}\n`);
    const response = await new Promise<RpcResponse>((resolve) => waiting.set(id, resolve));
    waiting.delete(id);
    return resultIn(response);
  }
  return { call, closed, close: () => socket.destroy() } as Client;
}
