import { SECOND } from '../protocol/time.ts';
import type { Card } from '../store/cards.ts';
import type { Core, CoreEvents } from './core.ts';

/** The other node says when its owner has answered, so asking again is only a fallback. */
const POLL_MS = 10 * SECOND;

export interface Patience {
  until: number;
  signal: AbortSignal;
}

export const isOver = ({ until, signal }: Patience): boolean => signal.aborted || Date.now() >= until;

/** Resolves with whether the event came for this id, before the next poll or the end of the caller's patience. */
export function heardOf(
  { events }: Core,
  event: keyof CoreEvents & ('card' | 'reply'),
  id: string,
  { until, signal }: Patience,
): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (isHeard: boolean): void => {
      clearTimeout(timer);
      events.off(event, listen);
      signal.removeEventListener('abort', giveUp);
      resolve(isHeard);
    };
    const listen = (changed: string): void => {
      if (changed === id) finish(true);
    };
    const giveUp = (): void => finish(false);
    const timer = setTimeout(giveUp, Math.min(POLL_MS, until - Date.now()));
    events.on(event, listen);
    signal.addEventListener('abort', giveUp);
  });
}

/** The card once it has an outcome, or as it stands when patience runs out. */
export async function awaitCard(core: Core, id: string, patience: Patience): Promise<Card> {
  for (;;) {
    const card = core.approvals.get(id)!;
    if ((card.state !== 'pending' && card.state !== 'running') || isOver(patience)) return card;
    await heardOf(core, 'card', id, { ...patience, until: Math.min(patience.until, card.deadline) });
  }
}
