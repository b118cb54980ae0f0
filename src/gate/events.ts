import type { EventEmitter } from 'node:events';
import type { Fault } from '../protocol/faults.ts';
import { SECOND } from '../protocol/time.ts';

export type Events = EventEmitter<{
  /** A card was raised or has changed its state. */
  card: [id: string];
  /** A request of this node's got a reply. */
  reply: [request: string];
  /** A run has changed its state, or its transcript has grown. */
  run: [id: string];
  /** The owner has asked the node to stop. */
  stop: [];
  /** Greetings were exchanged with a peer, so it is there. */
  greeted: [peer: string];
  /** Whether a transport key is now that of a peer in good standing. */
  transport: [transport: string, isBonded: boolean];
  /** A browser's session was ended. */
  'signed-out': [session: string];
  'token-revoked': [name: string];
  /** `models.folderIsReady()` has changed. */
  models: [];
  /** Something that only the owner can mend has been found. */
  fault: [fault: Fault];
  paused: [];
  resumed: [];
  'workspace-removed': [path: string];
}>;

/** The other node says when its owner has answered, so asking again is only a fallback. */
const POLL_MS = 10 * SECOND;

export interface Patience {
  until: number;
  signal: AbortSignal;
}

export const isOver = ({ until, signal }: Patience): boolean => signal.aborted || Date.now() >= until;

/** Resolves with whether the event came for this id, before the next poll or the end of the caller's patience. */
export function heardOf(
  events: Events,
  event: 'card' | 'reply',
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
