import { writeSync } from 'node:fs';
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
import { excessOf } from '../../protocol/tool-call-excess.ts';
import type { ToolCall, ToolVerdict, ToolAction } from '../../protocol/tool-calls.ts';
import { from, realPath, withHome } from '../../system/real-path.ts';
import { bearerOf, connectRemotely, type Remote } from '../../system/remote-control.ts';
import { socketAddress } from '../../system/socket-path.ts';
import { allowedInput, settledInput, toolCallIn } from './event.ts';
import { Unjudgeable, type Fields } from './tool-input.ts';

/** The control socket's path, or the console's port. */
type NodeAddress = string | Remote;

function verdictIn(line: string): ToolVerdict {
  const { result, error } = JSON.parse(line) as { result?: ToolVerdict; error?: { message: string } };
  // The node is running, so the advice for one that is not would mislead.
  if (error) throw new Unjudgeable(`Mend this, or tell the owner. The node refused it: ${error.message}`);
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

/** As a stream: reading the descriptor at once fails when a large event outruns its pipe. */
async function readEvent(): Promise<Fields> {
  const chunks = (await process.stdin.toArray()) as Buffer[];
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks))) as Fields;
  } catch {
    throw new Error('the event on standard input is not JSON');
  }
}

async function decide(host: HostName, node: NodeAddress, waitSeconds: number): Promise<Answer> {
  const event = await readEvent();
  const input = settledInput(host, event);
  const asked = toolCallIn(host, event, input);
  if (!asked) return { decision: 'pass', reason: '' };
  const call = typeof node === 'string' ? asked : withLinksFollowed(asked);
  const excess = excessOf(call);
  if (excess) throw new Unjudgeable(excess);
  let verdict = await askNode(node, call, 0);
  if (verdict.decision === 'pending' && waitSeconds !== 0) {
    writeSync(2, `Nuncio is waiting for the owner: nuncio approve ${verdict.card}\n`);
    verdict = await askNode(node, call, waitSeconds);
  }
  if (verdict.decision !== 'pending')
    return { decision: verdict.decision, reason: verdict.reason, input: allowedInput(host, event, input) };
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

/** A reply can hold a whole file, which is more than a pipe takes at once. */
const print = (text: string): Promise<void> =>
  new Promise((resolve, reject) => {
    process.stdout.on('error', reject).write(text, (error) => (error ? reject(error) : resolve()));
  });

/** Answers the event on standard input and ends the process. Whatever goes wrong, the call is blocked. */
export async function runHook(host: unknown, node: NodeAddress, waitSeconds: number): Promise<never> {
  async function finish(answer: Answer): Promise<never> {
    try {
      if (answer.decision === 'deny') writeSync(2, `${answer.reason}\n`);
      if (isHostName(host)) await print(`${JSON.stringify(replyFor(host, answer))}\n`);
    } catch {
      process.exit(BLOCKED);
    }
    process.exit(answer.decision === 'deny' ? BLOCKED : 0);
  }
  process.on('uncaughtException', (error) => void finish(failure(error)));
  if (!isHostName(host)) return finish(failure(new Error('the hook knows only claude, codex and gemini')));
  return finish(await decide(host, node, waitSeconds).catch(failure));
}
