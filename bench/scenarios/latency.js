import { askBesideEcho } from '../beside-echo.js';
import { LATENCY } from '../measure.js';

/** The median time of one question through the whole path, with nothing else in flight. */
export function latency(context) {
  return askBesideEcho(context, 1, LATENCY);
}
