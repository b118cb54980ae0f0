import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import type { Arguments, MethodName, Output } from '../../../protocol/catalog/catalog.ts';
import { NuncioError, type ErrorCode } from '../../../protocol/errors.ts';
import type { RpcResponse } from '../../../protocol/rpc.ts';
import { readToken, storeToken, touchPasskey } from '../auth/credentials.ts';

const RECONNECT_MS = 2000;
/** The node sends a heartbeat every 20 seconds. */
const LONGEST_SILENCE_MS = 50_000;
/** While requests keep coming, a read rests so many times as long as it took, within these bounds. */
const REST = { times: 50, leastMs: 2000, mostMs: 30_000 };
/** So much rest may be owed before a read slows down, so that a few requests show at once. */
const CREDIT_MS = 8000;
const changes = new EventTarget();

export function onChange(listener: () => void, onTraffic = listener): () => void {
  const listening = new AbortController();
  changes.addEventListener('change', listener, { signal: listening.signal });
  changes.addEventListener('traffic', onTraffic, { signal: listening.signal });
  return () => listening.abort();
}

/** Makes every live read load again. */
export function announceChange(): void {
  changes.dispatchEvent(new Event('change'));
}

/** Resolves when the stream ends. A phone that changes networks leaves one that is silent and never does. */
async function listen(onConnected: () => void, turn: AbortSignal): Promise<void> {
  const silence = new AbortController();
  const response = await fetch('/events', {
    headers: { authorization: `Bearer ${readToken()}` },
    signal: AbortSignal.any([turn, silence.signal]),
  });
  if (response.status === 401) return storeToken(null);
  if (!response.ok) return undefined;
  onConnected();
  announceChange();
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  for (;;) {
    const timer = setTimeout(() => silence.abort(), LONGEST_SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(timer));
    if (done) return undefined;
    if (/"(card|change)"/.test(value)) announceChange();
    else if (value.includes('"traffic"')) changes.dispatchEvent(new Event('traffic'));
  }
}

async function keepListening(onConnection: (isConnected: boolean) => void, turn: AbortSignal): Promise<void> {
  for (;;) {
    await listen(() => onConnection(true), turn).catch(() => {});
    if (turn.aborted) return;
    onConnection(false);
    announceChange();
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

/**
 * Follows the node's events for as long as the page is open. A browser opens only six connections to a host,
 * so of the hidden tabs just one listens, for the notifications. The others catch up when they are shown.
 */
export async function followNode(onConnection: (isConnected: boolean) => void): Promise<never> {
  for (;;) {
    const turn = new AbortController();
    const { signal } = turn;
    document.addEventListener('visibilitychange', () => turn.abort(), { once: true });
    const follow = (): Promise<void> => keepListening(onConnection, signal);
    if (document.hidden && isSecureContext)
      await navigator.locks.request('events', { signal }, follow).catch(() => {});
    else await follow();
  }
}

export async function post(path: string, body?: unknown, proofs?: Record<string, string>): Promise<unknown> {
  const token = readToken();
  const headers = {
    'content-type': 'application/json',
    ...proofs,
    ...(token && { authorization: `Bearer ${token}` }),
  };
  const response = await fetch(path, { method: 'POST', headers, body: JSON.stringify(body ?? {}) }).catch(
    () => {
      throw new NuncioError('not-running', 'The node cannot be reached.');
    },
  );
  if (response.status === 401 && token) storeToken(null);
  const answer = (await response.json().catch(() => ({}))) as {
    error?: { code: ErrorCode; message: string; hint?: string };
  };
  if (!response.ok)
    throw new NuncioError(answer.error?.code ?? 'internal', answer.error?.message, answer.error?.hint);
  return answer;
}

/** `ownerKey` is for the methods that need the passphrase itself. */
export async function call<Name extends MethodName>(
  method: Name,
  params: Arguments<Name>,
  ownerKey?: string,
): Promise<Output<Name>> {
  const proofs = { ...(ownerKey && { 'x-nuncio-owner-key': ownerKey }) };
  const request = { jsonrpc: '2.0', id: 1, method, params };
  let response = (await post('/rpc', request, proofs)) as RpcResponse;
  if ('error' in response && response.error.data.code === 'touch-required') {
    const touch = await touchPasskey(await post('/touch', { method, params }));
    response = (await post('/rpc', request, { ...proofs, 'x-nuncio-touch': touch })) as RpcResponse;
  }
  if ('result' in response) return response.result as Output<Name>;
  throw new NuncioError(response.error.data.code, response.error.message, response.error.data.hint);
}

export interface Loaded<Data> {
  data: Data | undefined;
  error: NuncioError | undefined;
  reload: () => void;
}

/** A read that keeps itself current. With no input it waits; with `isLive` off it loads only when asked. */
export function useCall<Name extends MethodName>(
  method: Name,
  input: Arguments<Name> | undefined,
  { isLive = true } = {},
): Loaded<Output<Name>> {
  const key = JSON.stringify([method, input]);
  const [state, setState] = useState<{ key: string; data?: Output<Name> | undefined; error?: NuncioError }>({
    key,
  });
  const load = useRef(() => {});

  useEffect(() => {
    if (input === undefined) return undefined;
    let [isCurrent, isLoading, isStale] = [true, false, false];
    let [tookMs, restedAt] = [0, 0];
    let resting: ReturnType<typeof setTimeout> | undefined;
    // One call at a time, and one more after it if something changed meanwhile.
    const run = async (): Promise<void> => {
      isStale = true;
      if (isLoading) return;
      isLoading = true;
      while (isStale && isCurrent) {
        isStale = false;
        const began = performance.now();
        const next = await call(method, input).then(
          (data) => ({ data }),
          (error: NuncioError) => ({ error }),
        );
        tookMs = performance.now() - began;
        if (isCurrent)
          setState((before) => ({ key, data: before.key === key ? before.data : undefined, ...next }));
      }
      isLoading = false;
    };
    const runWhenRested = (): void => {
      resting ??= setTimeout(
        () => {
          const restMs = Math.min(REST.mostMs, Math.max(REST.leastMs, tookMs * REST.times));
          [resting, restedAt] = [undefined, Math.max(restedAt, performance.now()) + restMs];
          void run();
        },
        restedAt - CREDIT_MS - performance.now(),
      );
    };
    load.current = () => void run();
    load.current();
    const stop = isLive ? onChange(load.current, runWhenRested) : undefined;
    return () => {
      isCurrent = false;
      clearTimeout(resting);
      stop?.();
    };
  }, [key, isLive]);

  const reload = useCallback(() => load.current(), []);
  return state.key === key
    ? { data: state.data, error: state.error, reload }
    : { data: undefined, error: undefined, reload };
}

/** The last value that was there, so that a list keeps its place and the focus while more of it loads. */
export function useKept<Value>(value: Value | undefined): Value | undefined {
  const kept = useRef(value);
  if (value !== undefined) kept.current = value;
  return kept.current;
}
