// Process 1 of a role's container. It runs the role once, as the Core orders, and then ends, which takes
// all that the role left with it. The engine starts the container again, clean.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { CONTAINER, type Orders, ordersSocketOf, STAND_BY } from '../../protocol/containers.ts';
import { REPORTS } from '../../sandbox/probe.ts';
import { readLines } from '../../system/process-output.ts';

const RETRY_MS = 200;

async function reachCore(role: string): Promise<Socket> {
  for (;;) {
    const socket = connect(ordersSocketOf(role));
    try {
      await once(socket, 'connect');
      return socket;
    } catch {
      await sleep(RETRY_MS);
    }
  }
}

const role = process.argv[2] ?? '';
for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => process.exit(0));
rmSync(CONTAINER.readyFile, { force: true });
console.log('Waiting for the Core.');

const core = await reachCore(role);
core.on('close', () => process.exit(1));
const lines = createInterface({ input: core }).on('error', () => {});
const orders = await new Promise<Orders>((resolve) => {
  lines.on('line', (line) => {
    if (line === STAND_BY) writeFileSync(CONTAINER.readyFile, '');
    else resolve(JSON.parse(line) as Orders);
  });
});
for (const [path, text] of Object.entries(orders.files)) writeFileSync(path, text, { mode: 0o600 });

const child = spawn(process.execPath, orders.nodeArguments, { env: {}, stdio: ['ignore', 'pipe', 'pipe'] });
let isReady = false;
for (const stream of [child.stdout, child.stderr]) {
  readLines(stream, (line) => {
    core.write(`${line}\n`);
    // The rest may quote a note, so the Core alone decides what of it is logged.
    if (isReady) return;
    if (line.startsWith(REPORTS.breach))
      console.error(`The ${role} refuses to run: ${line.slice(REPORTS.breach.length)}.`);
    if (!line.includes(orders.readyLine)) return;
    isReady = true;
    writeFileSync(CONTAINER.readyFile, '');
    console.log('Confined and ready.');
  });
}
child.on('close', () => core.destroySoon());
