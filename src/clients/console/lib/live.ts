import { readToken, storeToken } from '../auth/token.ts';

const RECONNECT_MS = 2000;
/** The node sends a heartbeat every 20 seconds. */
const LONGEST_SILENCE_MS = 50_000;
const changes = new EventTarget();

export function onChange(listener: () => void): () => void {
  changes.addEventListener('change', listener);
  return () => changes.removeEventListener('change', listener);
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
  }
}

async function keepListening(onConnection: (isConnected: boolean) => void, turn: AbortSignal): Promise<void> {
  for (;;) {
    await listen(() => onConnection(true), turn).catch(() => {});
    if (turn.aborted) return;
    onConnection(false);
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
