import { pipeline, type Readable, type Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import split from 'split2';
import { NuncioError } from '../../../protocol/errors.ts';
import { RUN_LIMITS } from '../../../protocol/runs.ts';
import { SECOND } from '../../../protocol/time.ts';

/** A long line counts as one message for each of these. */
const CHARACTERS_PER_MESSAGE = 8192;
const PAUSES_PER_SECOND = 20;

/** Agents print banners too. The SDK would copy the id of a stray response to the node's own output. */
function messageIn(line: string): AnyMessage | undefined {
  try {
    const message = JSON.parse(line) as { method?: unknown; id?: unknown };
    const isMessage = typeof message.method === 'string' || typeof message.id === 'number';
    return isMessage ? (message as AnyMessage) : undefined;
  } catch {
    return undefined;
  }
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
    throw new NuncioError('frame-too-large', 'The agent sent a line over the limit, or its output broke.');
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
