import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { type AddressInfo, createServer } from 'node:net';
import { constants, setPriority } from 'node:os';
import { type Duplex, PassThrough, type Readable, type Writable } from 'node:stream';
import { json, text } from 'node:stream/consumers';
import { DESCRIPTORS, type Orders } from '../../../protocol/agent-sandbox.ts';
import { requireNativeNode } from '../../../protocol/containers.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { sandboxUnavailable } from '../../../sandbox/bubblewrap.ts';
import { killSandbox } from '../../../sandbox/confine.ts';
import { onlyDescriptors } from '../../../sandbox/descriptors.ts';
import { REPORTS } from '../../../sandbox/probe.ts';
import { findBubblewrap } from '../../../sandbox/programs.ts';
import { readLines } from '../../../system/process-output.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';

const START_DEADLINE_MS = 30_000;

export interface StartedAgent {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves once no process of the sandbox is left. The status is null where it was stopped. */
  ended: Promise<{ status: number | null }>;
  stop(): Promise<void>;
  /** Where the Core finds the sandbox's own /proc and /dev/shm. */
  processes: string;
  sharedMemory: string;
  /** A connection to a port inside. */
  visit(port: number): Duplex | undefined;
}

/** The owner's programs get the processor first, and the kernel ends a run first when memory runs out. */
function giveWay(pid: number): void {
  unlessFailing(() => setPriority(pid, constants.priority.PRIORITY_BELOW_NORMAL));
  unlessFailing(() => writeFileSync(`/proc/${pid}/oom_score_adj`, '1000'));
}

/** Opened before the agent starts, so that nothing it does can make these paths lead elsewhere. */
function reachInto(pid: number, visits: Duplex, ended: Promise<unknown>) {
  const hold = (path: string): string => {
    const handle = openSync(`/proc/${pid}/root${path}`, 'r');
    void ended.then(() => closeSync(handle));
    return `/proc/self/fd/${handle}`;
  };
  const session = connect('http://sandbox', {
    createConnection: () => visits,
    settings: { enablePush: false },
  });
  session.on('error', () => {});
  void ended.then(() => session.destroy());
  const visit = (port: number) =>
    unlessFailing(() => session.request({ ':method': 'CONNECT', ':authority': `localhost:${port}` }));
  return { processes: hold('/proc'), sharedMemory: hold('/dev/shm'), visit };
}

/** Resolves once the sandbox has passed its probe. */
export async function launch(
  words: string[],
  files: string[],
  orders: Omit<Orders, 'forbiddenPort'>,
): Promise<StartedAgent & { pid: number }> {
  requireNativeNode('Running an agent');
  const bubblewrap = findBubblewrap();
  await using listener = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const forbiddenPort = (listener.address() as AddressInfo).port;

  const stdio = Array.from({ length: DESCRIPTORS.firstFile + files.length }, () => 'pipe' as const);
  const child = spawn(bubblewrap, words, {
    env: {},
    detached: true,
    stdio: onlyDescriptors(stdio),
  }) as ChildProcessWithoutNullStreams;
  await once(child, 'spawn');
  const pipes = child.stdio as unknown as Duplex[];
  // A bubblewrap that fails leaves these unread, and its exit tells why.
  for (const pipe of pipes.slice(0, stdio.length)) pipe.on('error', () => {});
  pipes[DESCRIPTORS.orders]!.end(JSON.stringify({ ...orders, forbiddenPort }));

  let isStopped = false;
  const innerPid = json(pipes[DESCRIPTORS.info]!).then(
    (info) => (info as { 'child-pid': number })['child-pid'],
    () => undefined,
  );
  // Bubblewrap starts nothing until it has its files, so all that it starts gives way too.
  void innerPid.then((pid) => {
    if (pid) giveWay(pid);
    files.forEach((contents, index) => pipes[DESCRIPTORS.firstFile + index]!.end(contents));
  });
  // The kernel ends every process in a namespace before it reports the end of the first.
  const ended = once(child, 'exit').then(([status]) => ({
    status: isStopped ? null : (status as number | null),
  }));
  const stop = async (): Promise<void> => {
    isStopped = true;
    killSandbox(child, await innerPid);
    await ended;
  };

  // Held back, since Node would drop what a process that has ended left unread.
  const complaint = child.stderr.pipe(new PassThrough());
  const stdout = child.stdout.pipe(new PassThrough());
  const deadline = setTimeout(() => void stop(), START_DEADLINE_MS);
  const report = await new Promise<string>((resolve) => {
    readLines(pipes[DESCRIPTORS.report]!, resolve);
    pipes[DESCRIPTORS.report]!.on('close', () => resolve(''));
  });
  clearTimeout(deadline);
  const pid = await innerPid;
  if (report === REPORTS.confined && pid) {
    try {
      const inside = reachInto(pid, pipes[DESCRIPTORS.visits]!, ended);
      return { pid, stdin: child.stdin, stdout, stderr: complaint, ended, stop, ...inside };
    } catch (error) {
      await stop();
      throw sandboxUnavailable('agent', bubblewrap, `it cannot be watched: ${(error as Error).message}`);
    }
  }

  await stop();
  if (!report) throw sandboxUnavailable('agent', bubblewrap, (await text(complaint)).trim().slice(0, 500));
  const hint = "Keep the node's home and the vault out of the system's folders and the agent's own.";
  throw new NuncioError('not-confined', `The agent was not started: ${report}.`, hint);
}
