import { asLocalError, NuncioError, type ErrorCode } from '../../protocol/errors.ts';
import { rpcRequest, type RpcResponse } from '../../protocol/rpc.ts';
import { CardRaised } from './call-card.ts';
import type { Session } from './session.ts';

type Callable = Pick<Session, 'call'>;

const PARSE_ERROR = -32_700;
const INVALID_REQUEST = -32_600;
const REFUSED = -32_000;
const STANDARD_CODES: Partial<Record<ErrorCode, number>> = {
  'unknown-method': -32_601,
  'invalid-input': -32_602,
  internal: -32_603,
};
const LONGEST_BATCH = 100;

export function failure(
  id: RpcResponse['id'],
  error: NuncioError,
  number = STANDARD_CODES[error.code] ?? REFUSED,
): RpcResponse {
  const data = {
    code: error.code,
    hint: error.hint,
    card: error instanceof CardRaised ? error.card : undefined,
  };
  return { jsonrpc: '2.0', id, error: { code: number, message: error.message, data } };
}

async function answerOne(session: Callable, value: unknown): Promise<RpcResponse | undefined> {
  const request = rpcRequest.safeParse(value).data;
  if (!request)
    return failure(
      null,
      new NuncioError('malformed', 'That is not a JSON-RPC 2.0 request.'),
      INVALID_REQUEST,
    );
  const id = request.id ?? null;
  const response = await session.call(request.method, request.params).then(
    (result): RpcResponse => ({ jsonrpc: '2.0', id, result }),
    (error: unknown) => failure(id, asLocalError(error)),
  );
  return request.id === undefined ? undefined : response;
}

/** The response to a request or a batch; nothing for notifications. */
export async function answerRpc(
  session: Callable,
  text: string,
): Promise<RpcResponse | RpcResponse[] | undefined> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return failure(null, new NuncioError('malformed', 'That is not valid JSON.'), PARSE_ERROR);
  }
  if (!Array.isArray(value) || value.length === 0 || value.length > LONGEST_BATCH)
    return answerOne(session, value);
  const responses: RpcResponse[] = [];
  for (const request of value) {
    const response = await answerOne(session, request);
    if (response) responses.push(response);
  }
  return responses.length > 0 ? responses : undefined;
}
