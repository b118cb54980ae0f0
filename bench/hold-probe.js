// Loaded into a node's Core with --import: it tells whoever connects the longest hold of the event loop since the last.
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';

/** This thread's time on a core, in ms. Unlike the clock, it leaves out what other programs take. */
const onCore = () => Number(readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[0]) / 1e6;

let [last, longest] = [onCore(), 0];
function turn() {
  const now = onCore();
  [last, longest] = [now, Math.max(longest, now - last)];
}
setInterval(turn, 5).unref();

rmSync(process.env.HOLD_PROBE, { force: true });
createServer((socket) => {
  turn();
  socket.end(String(longest));
  longest = 0;
})
  .listen(process.env.HOLD_PROBE)
  .unref();
