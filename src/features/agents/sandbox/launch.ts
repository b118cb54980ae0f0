import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { json, text } from 'node:stream/consumers';
import { DESCRIPTORS, type Orders } from '../../../protocol/agent-sandbox.ts';
import { requireNativeNode } from '../../../protocol/containers.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { sandboxUnavailable } from '../../../sandbox/bubblewrap.ts';
import { killSandbox } from '../../../sandbox/confine.ts';
import { REPORTS } from '../../../sandbox/probe.ts';
import { findBubblewrap } from '../../../sandbox/programs.ts';
import { readLines } from '../../../system/process-output.ts';

const START_DEADLINE_MS = 30_000;

export interface StartedAgent {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves once no process of the sandbox is left. The status is null where it was stopped. */
  ended: Promise<{ status: number | null }>;
  stop(): Promise<void>;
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
  const child = spawn(bubblewrap, words, { env: {}, detached: true, stdio });
  await once(child, 'spawn');
  const pipes = child.stdio as unknown as (Readable & Writable)[];
  // A bubblewrap that fails leaves these unread, and its exit tells why.
  for (const pipe of pipes) pipe.on('error', () => {});
  pipes[DESCRIPTORS.orders]!.end(JSON.stringify({ ...orders, forbiddenPort }));
  files.forEach((contents, index) => pipes[DESCRIPTORS.firstFile + index]!.end(contents));

  let isStopped = false;
  const innerPid = json(pipes[DESCRIPTORS.info]!).then(
    (info) => (info as { 'child-pid': number })['child-pid'],
    () => undefined,
  );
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
  if (report === REPORTS.confined && pid)
    return { pid, stdin: child.stdin, stdout, stderr: complaint, ended, stop };

  await stop();
  if (!report) throw sandboxUnavailable('agent', bubblewrap, (await text(complaint)).trim().slice(0, 500));
  const hint = "Keep the node's home and the vault out of the system's folders and the agent's own.";
  throw new NuncioError('not-confined', `The agent was not started: ${report}.`, hint);
}
