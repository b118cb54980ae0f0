import { askBesideEcho } from '../beside-echo.js';

/** The median time of one question through the whole path, with nothing else in flight. */
export function latency(context) {
  return askBesideEcho(context, 1, { figure: 'medianMs', unit: 'ms', digits: 2 });
}
