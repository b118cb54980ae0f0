import { OWNER } from '../../../gate/principal.ts';
import { RPC_LINE_BYTES } from '../../../protocol/rpc.ts';
import { answerRpc } from '../json-rpc.ts';
import { readBody, sendJson, type Exchange } from './exchange.ts';
import { requireSession } from './sessions.ts';
import { requireTouch } from './touch.ts';

export async function answerCalls(exchange: Exchange): Promise<void> {
  const { core, response } = exchange;
  requireSession(exchange);
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  const call = async (method: string, params: unknown = {}): Promise<unknown> => {
    await requireTouch(exchange, { method, params });
    // Again for each call, since the session may end while a body arrives or a batch runs.
    const browser = requireSession(exchange);
    return core.dispatch({ ...OWNER, browser, signal: gone.signal, dispatch: core.dispatch }, method, params);
  };
  const answer = await answerRpc({ call }, await readBody(exchange, RPC_LINE_BYTES));
  if (answer) sendJson(response, answer);
  else response.writeHead(204).end();
}
