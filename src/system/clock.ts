import { uptime } from 'node:os';
import { DAY, MINUTE, SECOND } from '../protocol/time.ts';

/** Less than this is a clock being kept right, and no jump. */
export const LEAST_JUMP_MS = MINUTE;
const BELIEVED_AFTER_MS = 7 * DAY;

/** The machine's uptime counts its sleep, which `performance.now()` does not, so waking up is no jump. */
const bootedAt = (): number => Date.now() - uptime() * SECOND;
const gap = (): number => Date.now() - performance.now();

const firstBootedAt = bootedAt();
let seen = { gap: gap(), jumpedMs: 0, at: 0 };

/** How far the clock has been set forward, or back, since this process started. */
export function clockJumpMs(): number {
  if (Math.abs(gap() - seen.gap) < LEAST_JUMP_MS / 2) return seen.jumpedMs;
  const jumpedMs = Math.round(bootedAt() - firstBootedAt);
  const isJump = Math.abs(jumpedMs - seen.jumpedMs) >= LEAST_JUMP_MS;
  seen = isJump ? { gap: gap(), jumpedMs, at: performance.now() } : { ...seen, gap: gap() };
  return seen.jumpedMs;
}

/** The time by which old things are deleted. A jump forward counts only once it has stood for a week. */
export function earliestNow(): number {
  const ahead = Math.max(0, clockJumpMs());
  return Date.now() - (performance.now() - seen.at < BELIEVED_AFTER_MS ? ahead : 0);
}
