import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { SECOND } from '../protocol/time.ts';
import type { Core } from './core.ts';

const QUIET_MS = 30 * SECOND;

/** A lock screen may show it, and other programs can listen, so it says nothing of the card. */
const MESSAGE = ['--app-name=Nuncio', 'Nuncio', 'Something waits for you.'];

/** Starting a program can throw, such as when memory is short. Here that is a rejection. */
async function show(): Promise<void> {
  await promisify(execFile)('notify-send', MESSAGE, { timeout: 5 * SECOND });
}

/** Cards that come in the quiet after a notification share the next one. Returns how to stop. */
export function notifyOfCards({ events, store }: Pick<Core, 'events' | 'store'>): () => void {
  const known = new Set(store.cards.inState('pending').map((card) => card.id));
  const unannounced = new Set<string>();
  let quiet: NodeJS.Timeout | undefined;

  function announce(): void {
    const isDue = unannounced.size > 0 && store.settings.get('notify.desktop');
    unannounced.clear();
    quiet = isDue ? setTimeout(announce, QUIET_MS) : undefined;
    // A machine without a desktop has no such program, or nobody to show it to.
    if (isDue) show().catch(() => {});
  }

  function onCard(id: string): void {
    if (store.cards.get(id)?.state !== 'pending') {
      known.delete(id);
      unannounced.delete(id);
    } else if (!known.has(id)) {
      known.add(id);
      unannounced.add(id);
      if (!quiet) announce();
    }
  }

  events.on('card', onCard);
  return () => {
    events.off('card', onCard);
    clearTimeout(quiet);
  };
}
