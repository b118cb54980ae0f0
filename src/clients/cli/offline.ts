import type * as CoreBundle from '../../core/main.ts';
import type { Home } from '../../protocol/home.ts';
import type { RpcResponse } from '../../protocol/rpc.ts';
import { type Client, requestLine, resultIn } from '../../system/control-client.ts';

/** The Core is a bundle of its own, so that a command which only talks to the node starts quickly. */
export function loadCore(): Promise<typeof CoreBundle> {
  return import(new URL('core.js', import.meta.url).href);
}

/** The same gate as a running node's, on the node's files. */
export async function openOffline(home: Home): Promise<Client> {
  const { answerRpc, openCore } = await loadCore();
  const { core, close } = openCore(home);
  const session = core.newSession();
  const call = async (method: string, params: unknown): Promise<unknown> =>
    resultIn(
      JSON.parse(JSON.stringify(await answerRpc(session, requestLine(1, method, params)))) as RpcResponse,
    );
  return { call, closed: Promise.resolve(), close } as Client;
}
