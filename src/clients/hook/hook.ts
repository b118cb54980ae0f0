import { readFileSync, writeSync } from 'node:fs';
import { BLOCKED, isHostName, replyFor, type Answer, type HostName } from '../../protocol/hook-hosts.ts';
import { askNode, type NodeAddress } from './ask-node.ts';
import { withLinksFollowed } from './elsewhere.ts';
import { settledInput, toolCallIn } from './event.ts';
import { Unjudgeable, type Fields } from './fields.ts';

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
