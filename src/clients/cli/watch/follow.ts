import { setTimeout as sleep } from 'node:timers/promises';
import type { CardView } from '../../../protocol/cards.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import type { Client } from '../../../system/control-client.ts';
import type { Invocation } from '../invocation.ts';

const RETRY_MS = 500;

/** The waiting cards whenever they change, and nothing while the node is down. It signs in again by itself. */
export async function* followInbox(
  first: Client,
  invocation: Invocation,
  signal?: AbortSignal,
): AsyncGenerator<{ client: Client; cards: CardView[] } | undefined> {
  let client: Client | undefined = first;
  let version: string | undefined;
  for (;;) {
    if (signal?.aborted) return;
    try {
      client ??= await invocation.connect();
      const inbox = await client.call('inbox.watch', { version });
      version = inbox.version;
      yield { client, cards: inbox.items };
    } catch (error) {
      if (signal?.aborted) return;
      if (!(error instanceof NuncioError) || error.code !== 'not-running') throw error;
      invocation.disconnect();
      if (client) yield undefined;
      [client, version] = [undefined, undefined];
      await sleep(RETRY_MS);
    }
  }
}
