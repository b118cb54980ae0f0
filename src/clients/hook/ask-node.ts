import { connect, type Socket } from 'node:net';
import { GRACE_SECONDS } from '../../protocol/hook-hosts.ts';
import type { ToolCall, ToolVerdict } from '../../protocol/tool-calls.ts';
import { bearerOf, connectRemotely, type Remote } from '../../system/remote-control.ts';
import { socketAddress } from '../../system/socket-path.ts';

/** The control socket's path, or the console's port. */
export type NodeAddress = string | Remote;

function verdictIn(line: string): ToolVerdict {
  const { result, error } = JSON.parse(line) as { result?: ToolVerdict; error?: { message: string } };
  if (error) throw new Error(`the node refused it: ${error.message}`);
  if (typeof result?.reason !== 'string' || !['allow', 'deny', 'pending'].includes(result.decision))
    throw new Error("the node's reply was malformed");
  return result;
}

/** The command line's client would bring in zod, which takes longer to load than a whole call may. */
export function askNode(node: NodeAddress, call: ToolCall, waitSeconds: number): Promise<ToolVerdict> {
  return new Promise<string>((resolve, reject) => {
    setTimeout(() => reject(new Error('the node did not answer')), (waitSeconds + GRACE_SECONDS) * 1000);
    function ask(socket: Socket): void {
      const params = { ...call, waitSeconds };
      socket.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'toolcall.decide', params })}\n`);
      let received = '';
      socket.setEncoding('utf8').on('data', (chunk: string) => {
        received += chunk;
        if (chunk.includes('\n')) resolve(received.slice(0, received.indexOf('\n')));
      });
      socket.on('error', () => reject(new Error('the node is not running')));
      socket.on('close', () => reject(new Error('the node stopped before it answered')));
    }
    if (typeof node === 'string') ask(connect(socketAddress(node)));
    else connectRemotely(node, bearerOf(node)).then(ask, reject);
  }).then(verdictIn);
}
