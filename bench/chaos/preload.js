// Loaded into a node's processes before their own code, and passes itself on to the sandboxes. It shifts their Date
// by the milliseconds in the file `offset` beside it, so the machine's clock is never touched.
import { ChildProcess } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { enableCompileCache, flushCompileCache } from 'node:module';
import { hostname } from 'node:os';

const INSIDE = '/run/chaos';
const ROLES = ['diplomat', 'vault', 'brain', 'tools'];
const REREAD_MS = 20;

// Most of a round's CPU time goes into starting processes. A sandbox's host name is its role.
enableCompileCache(`${import.meta.dirname}/compiled/${hostname()}`);
setTimeout(flushCompileCache, 2000).unref();

const RealDate = Date;
let [offset, readAt] = [0, -Infinity];

function now() {
  if (performance.now() - readAt > REREAD_MS) {
    offset = Number(readFileSync(`${import.meta.dirname}/offset`, 'utf8'));
    readAt = performance.now();
  }
  return RealDate.now() + offset;
}

globalThis.Date = new Proxy(RealDate, {
  construct: (_date, given, target) =>
    Reflect.construct(RealDate, given.length > 0 ? given : [now()], target),
  get: (date, name) => (name === 'now' ? now : date[name]),
});

const { spawn } = ChildProcess.prototype;
ChildProcess.prototype.spawn = function (options) {
  const { args } = options;
  if (ROLES.includes(args[args.indexOf('--hostname') + 1])) {
    args.splice(args.lastIndexOf(process.execPath) + 1, 0, `--import=${INSIDE}/preload.mjs`);
    args.splice(1, 0, '--bind', import.meta.dirname, INSIDE);
  }
  return spawn.call(this, options);
};
