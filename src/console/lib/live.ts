import { readToken, storeToken } from '../auth/token.ts';

const RECONNECT_MS = 2000;
const changes = new EventTarget();

export function onChange(listener: () => void): () => void {
  changes.addEventListener('change', listener);
  return () => changes.removeEventListener('change', listener);
}

/** Makes every live read load again. */
export function announceChange(): void {
  changes.dispatchEvent(new Event('change'));
}

async function listen(onConnected: () => void): Promise<void> {
  const response = await fetch('/events', { headers: { authorization: `Bearer ${readToken()}` } });
  if (response.status === 401) return storeToken(null);
  if (!response.ok) return undefined;
  onConnected();
  announceChange();
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    if (/"(card|change)"/.test(part.value)) announceChange();
  }
  return undefined;
}

/** Follows the node's events for as long as the page is open. */
export async function followNode(onConnection: (isConnected: boolean) => void): Promise<never> {
  for (;;) {
    await listen(() => onConnection(true)).catch(() => {});
    onConnection(false);
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}
