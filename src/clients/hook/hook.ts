import { readFileSync, writeSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import {
  GRACE_SECONDS,
  BLOCKED,
  isHostName,
  replyFor,
  type Answer,
  type HostName,
} from '../../protocol/hook-hosts.ts';
import type { ToolCall, ToolVerdict, ToolAction } from '../../protocol/tool-calls.ts';
import { from, realPath, withHome } from '../../system/real-path.ts';
import { bearerOf, connectRemotely, type Remote } from '../../system/remote-control.ts';
import { socketAddress } from '../../system/socket-path.ts';
import { settledInput, toolCallIn } from './event.ts';
import { Unjudgeable, type Fields } from './tool-input.ts';

/** The control socket's path, or the console's port. */
type NodeAddress = string | Remote;

function verdictIn(line: string): ToolVerdict {
  const { result, error } = JSON.parse(line) as { result?: ToolVerdict; error?: { message: string } };
  if (error) throw new Error(`the node refused it: ${error.message}`);
  if (typeof result?.reason !== 'string' || !['allow', 'deny', 'pending'].includes(result.decision))
    throw new Error("the node's reply was malformed");
  return result;
}

/** The command line's client would bring in zod, which takes longer to load than a whole call may. */
function askNode(node: NodeAddress, call: ToolCall, waitSeconds: number): Promise<ToolVerdict> {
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

/** For a node that cannot see these files: what `~` stands for, and where each file's links lead. */
function withLinksFollowed(call: ToolCall): ToolCall {
  const userHome = homedir();
  const actions = call.actions.flatMap((action): ToolAction[] => {
    if (!('path' in action)) return [action];
    const path = from(call.cwd, withHome(action.path, userHome));
    const real = realPath(path);
    return real === undefined || real === resolve(path) ? [action] : [action, { ...action, path: real }];
  });
  return { ...call, actions, elsewhere: { userHome } };
}

/** With two spells of grace, this is still under the shortest of the agents' default time-outs, a minute. */
export const DEFAULT_WAIT_SECONDS = 40;

function readEvent(): Fields {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(0))) as Fields;
  } catch {
    throw new Error('the event on standard input is not JSON');
  }
}

async function decide(host: HostName, node: NodeAddress, waitSeconds: number): Promise<Answer> {
  const event = readEvent();
  const input = settledInput(host, event);
  const asked = toolCallIn(host, event, input);
  if (!asked) return { decision: 'pass', reason: '' };
  const call = typeof node === 'string' ? asked : withLinksFollowed(asked);
  let verdict = await askNode(node, call, 0);
  if (verdict.decision === 'pending' && waitSeconds !== 0) {
    writeSync(2, `Nuncio is waiting for the owner: nuncio approve ${verdict.card}\n`);
    verdict = await askNode(node, call, waitSeconds);
  }
  if (verdict.decision !== 'pending') return { decision: verdict.decision, reason: verdict.reason, input };
  return {
    decision: 'deny',
    reason: `The owner has not answered yet, so ask them to. ${verdict.reason}`,
  };
}

const failure = (error: unknown): Answer => ({
  decision: 'deny',
  reason:
    error instanceof Unjudgeable
      ? `Nuncio blocked this call. ${error.message}`
      : `Nuncio blocked this call because it could not be checked (${error instanceof Error ? error.message : 'a crash'}). Tell the owner: "nuncio status" shows the node's state, and "nuncio up --detach" starts it. Do not look for another way round.`,
});

/** Answers the event on standard input and ends the process. Whatever goes wrong, the call is blocked. */
export async function runHook(host: unknown, node: NodeAddress, waitSeconds: number): Promise<never> {
  function finish(answer: Answer): never {
    try {
      if (answer.decision === 'deny') writeSync(2, `${answer.reason}\n`);
      if (isHostName(host)) writeSync(1, `${JSON.stringify(replyFor(host, answer))}\n`);
    } catch {
      process.exit(BLOCKED);
    }
    process.exit(answer.decision === 'deny' ? BLOCKED : 0);
  }
  process.on('uncaughtException', (error) => finish(failure(error)));
  if (!isHostName(host)) finish(failure(new Error('the hook knows only claude, codex and gemini')));
  finish(await decide(host, node, waitSeconds).catch(failure));
}
