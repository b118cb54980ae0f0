import { askBesideEcho } from '../beside-echo.js';
import { RATE } from '../measure.js';

/** Answers a second through the whole path, with 32 in flight. */
export function throughput(context) {
  return askBesideEcho(context, 32, RATE);
}
