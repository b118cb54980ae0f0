// Loaded into a node's Core with --import: it tells whoever connects what survives a full collection.
import { createServer } from 'node:net';
import { getHeapStatistics, queryObjects } from 'node:v8';

const Timeout = setTimeout(() => {}).constructor;

createServer((socket) => {
  // Unlike the list of active resources, this also finds the timers that keep no process alive.
  const timers = queryObjects(Timeout, { format: 'count' });
  socket.end(JSON.stringify({ timers, heap: getHeapStatistics().used_heap_size / 1e6 }));
})
  .listen(process.env.SOAK_PROBE)
  .unref();
