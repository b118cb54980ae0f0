import { HOUR, SECOND } from '../../../protocol/time.ts';

const FIRST_PAUSE_MS = 10 * SECOND;

/** Each setback doubles the pause before the next try. An hour without one is a fresh start. */
export class Patience {
  #pauseMs = 0;
  #until = 0;

  get isPausing(): boolean {
    return Date.now() < this.#until;
  }

  pause(longestMs: number): void {
    const isFresh = Date.now() > this.#until + HOUR;
    this.#pauseMs = isFresh ? FIRST_PAUSE_MS : Math.min(2 * this.#pauseMs, longestMs);
    this.#until = Date.now() + this.#pauseMs;
  }
}
