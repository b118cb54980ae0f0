import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import split from 'split2';
import { NuncioError } from '../../protocol/errors.ts';
import { RPC_LINE_BYTES } from '../../protocol/rpc.ts';
import { socketAddress } from '../../system/socket-path.ts';
import { answerRpc, failure } from './json-rpc.ts';
import type { Session } from './session.ts';

const CALLS_IN_FLIGHT = 256;

export function serveConnection(socket: Socket, session: Session): void {
  const lines = socket.pipe(split({ maxLength: RPC_LINE_BYTES }));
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
    if (response && socket.writable) socket.write(`${JSON.stringify(response)}\n`);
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
