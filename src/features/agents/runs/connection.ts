import { pipeline, type Readable, type Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import {
  methods,
  PROTOCOL_VERSION,
  type ClientConnection,
  type NewSessionRequest,
  type AnyMessage,
  type Stream,
} from '@agentclientprotocol/sdk';
import split from 'split2';
import manifest from '../../../../package.json' with { type: 'json' };
import { INSIDE } from '../../../protocol/agent-sandbox.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { RUN_LIMITS } from '../../../protocol/runs.ts';
import { SECOND } from '../../../protocol/time.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';

const MCP_SERVERS = [{ name: 'nuncio', command: `${INSIDE.tools}/nuncio`, args: ['mcp'], env: [] }];
const LONGEST_SESSION_ID = 500;

/** Opens a new session, or loads the earlier one. No file or terminal method is offered. */
export async function openSession(
  { agent }: ClientConnection,
  cwd: string,
  earlier: string | undefined,
): Promise<{ sessionId: string; isLoadable: boolean }> {
  const { protocolVersion, agentCapabilities } = await agent.request(methods.agent.initialize, {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: 'nuncio', version: manifest.version },
  });
  if (protocolVersion !== PROTOCOL_VERSION)
    throw new NuncioError('unsupported-version', `The agent does not speak protocol ${PROTOCOL_VERSION}.`);
  const place: NewSessionRequest = { cwd, mcpServers: MCP_SERVERS };
  if (earlier !== undefined) {
    await agent.request(methods.agent.session.load, { ...place, sessionId: earlier });
    return { sessionId: earlier, isLoadable: true };
  }
  const { sessionId } = await agent.request(methods.agent.session.new, place);
  if (typeof sessionId !== 'string' || sessionId.length > LONGEST_SESSION_ID)
    throw new NuncioError('malformed', 'The agent gave no usable session id.');
  return { sessionId, isLoadable: agentCapabilities?.loadSession === true };
}

/** A long line counts as one message for each of these. */
const CHARACTERS_PER_MESSAGE = 8192;
const PAUSES_PER_SECOND = 20;

/** Agents print banners too. The SDK would copy the id of a stray response to the node's own output. */
function messageIn(line: string): AnyMessage | undefined {
  const message = unlessFailing(() => JSON.parse(line) as { method?: unknown; id?: unknown } | null);
  const isMessage = typeof message?.method === 'string' || typeof message?.id === 'number';
  return isMessage ? (message as AnyMessage) : undefined;
}

async function* messagesFrom(stdout: Readable): AsyncGenerator<AnyMessage> {
  const options = { maxLength: RUN_LIMITS.lineCharacters, readableHighWaterMark: 1 };
  const lines: AsyncIterable<string> = pipeline(stdout, split(options), () => {});
  let spent = 0;
  try {
    for await (const line of lines) {
      const message = messageIn(line);
      if (message) yield message;
      spent += 1 + line.length / CHARACTERS_PER_MESSAGE;
      if (spent < RUN_LIMITS.messagesPerSecond / PAUSES_PER_SECOND) continue;
      await setTimeout((spent / RUN_LIMITS.messagesPerSecond) * SECOND);
      spent = 0;
    }
  } catch {
    throw new NuncioError(
      'frame-too-large',
      'The agent sent a line over the limit, or its output broke.',
      'An edit to a very large file does that: have the agent change it with a script.',
    );
  }
}

/** The SDK's own reader takes in all that an agent sends. This one makes a fast agent wait. */
export function messageStream(stdin: Writable, stdout: Readable): Stream {
  stdin.on('error', () => {});
  const write = (message: AnyMessage): void => {
    if (stdin.writableLength > RUN_LIMITS.lineCharacters)
      throw new NuncioError('busy', 'The agent does not read what it is sent.');
    stdin.write(`${JSON.stringify(message)}\n`);
  };
  return {
    readable: ReadableStream.from(messagesFrom(stdout)),
    writable: new WritableStream({ write }),
  } as Stream;
}
