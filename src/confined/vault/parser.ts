import { type ChildProcess, fork } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { NuncioError } from '../../protocol/errors.ts';
import { type FILE_LIMITS, MEBIBYTE } from './limits.ts';
import { PARSER_ARGUMENT, PARSER_PROGRAM } from './parser-entry.ts';
import type { Tasks } from './parser-process.ts';
import { unreadable } from './read-file.ts';

type Limits = Pick<typeof FILE_LIMITS, 'parsingMs' | 'parsingBytes'>;

interface Task {
  message: { name: keyof Tasks; input: unknown };
  resolve: (output: never) => void;
  reject: (error: NuncioError) => void;
  hasLostAParser?: true;
}

const CHECK_MS = 100;
const IDLE_MS = 10_000;

export async function memoryOf({ pid }: ChildProcess): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
  return Number(/^RssAnon:\s*(\d+)/m.exec(status)?.[1] ?? 0) * 1024;
}

/**
 * A process that parses files, in the Vault's own sandbox. It is replaced when a file overruns a limit or kills
 * it, and ends when idle. A thread would leave the memory that it had used with the Vault.
 */
export class Parser {
  readonly #limits: Limits;
  readonly #tasks: Task[] = [];
  #child: ChildProcess | undefined;
  #watch: NodeJS.Timeout | undefined;
  /** Counted in checks, so that a machine's sleep is not held against a file. */
  #silentMs = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  run<Name extends keyof Tasks>(
    name: Name,
    input: Parameters<Tasks[Name]>[0],
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    return new Promise((resolve, reject) => {
      if (this.#tasks.length === 0) this.#silentMs = 0;
      this.#tasks.push({ message: { name, input }, resolve, reject });
      this.#watch?.ref();
      if (this.#child) this.#child.send({ name, input });
      else this.#start();
    });
  }

  #start(): void {
    // What a crashing parser prints may quote the document.
    const child = fork(PARSER_PROGRAM, [PARSER_ARGUMENT], { serialization: 'advanced', stdio: 'ignore' });
    // A parser that cannot be reached has ended, which is told after the replies that were on their way.
    child.on('error', () => {});
    if (child.pid === undefined) {
      for (const { reject } of this.#tasks.splice(0)) reject(new NuncioError('unavailable'));
      return;
    }
    this.#child = child;
    this.#silentMs = 0;
    this.#watch = setInterval(() => void this.#check(child), CHECK_MS);
    child.on('message', ({ output }: { output: never }) => {
      if (child !== this.#child) return;
      this.#silentMs = 0;
      this.#tasks.shift()?.resolve(output);
      if (this.#tasks.length === 0) this.#watch?.unref();
    });
    child.on('close', () => this.#onEnded(child));
    child.unref();
    child.channel?.unref();
    for (const { message } of this.#tasks) child.send(message);
  }

  async #check(child: ChildProcess): Promise<void> {
    const { parsingMs, parsingBytes } = this.#limits;
    const [task] = this.#tasks;
    this.#silentMs += CHECK_MS;
    if (!task) {
      if (this.#silentMs >= IDLE_MS) this.#stop();
    } else if (this.#silentMs >= parsingMs)
      this.#fail(child, `Reading it took more than ${parsingMs / 1000} seconds.`);
    else if ((await memoryOf(child)) > parsingBytes && task === this.#tasks[0])
      this.#fail(child, `Reading it took more than ${parsingBytes / MEBIBYTE} MiB of memory.`);
  }

  /** It may have been killed from outside, so a file is blamed only the second time. */
  #onEnded(child: ChildProcess): void {
    const [task] = this.#tasks;
    if (child !== this.#child) return;
    if (!task || task.hasLostAParser) return this.#fail(child, 'It crashed its parser.');
    task.hasLostAParser = true;
    this.#stop();
    this.#start();
  }

  #stop(): void {
    clearInterval(this.#watch);
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
  }

  #fail(child: ChildProcess, reason: string): void {
    if (child !== this.#child) return;
    this.#stop();
    this.#tasks.shift()?.reject(unreadable(reason));
    if (this.#tasks.length > 0) this.#start();
  }
}
