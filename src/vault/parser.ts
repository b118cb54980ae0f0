import { Worker } from 'node:worker_threads';
import type { NuncioError } from '../protocol/errors.ts';
import { type FILE_LIMITS, MEBIBYTE } from './limits.ts';
import { PARSER_MARK, PARSER_PROGRAM } from './parser-entry.ts';
import type { Tasks } from './parser-thread.ts';
import { unreadable } from './read-file.ts';

type Limits = Pick<typeof FILE_LIMITS, 'parsingMs' | 'parsingBytes'>;

interface Task {
  message: { name: keyof Tasks; input: unknown };
  resolve: (output: never) => void;
  reject: (error: NuncioError) => void;
}

const CHECK_MS = 100;
const IDLE_MS = 10_000;

/** A thread that parses files. It is replaced when a file overruns a limit or kills it, and ends when idle. */
export class Parser {
  readonly #limits: Limits;
  readonly #tasks: Task[] = [];
  #thread: Worker | undefined;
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
      if (this.#thread) this.#thread.postMessage({ name, input });
      else this.#start();
    });
  }

  #start(): void {
    const thread = new Worker(PARSER_PROGRAM, { workerData: PARSER_MARK });
    this.#thread = thread;
    this.#silentMs = 0;
    this.#watch = setInterval(() => this.#check(thread), CHECK_MS);
    thread.on('message', (output) => {
      if (thread !== this.#thread) return;
      this.#silentMs = 0;
      this.#tasks.shift()?.resolve(output as never);
      if (this.#tasks.length === 0) this.#watch?.unref();
    });
    // An exit follows each error, after the replies that were still on their way.
    thread.on('error', () => {});
    thread.on('exit', () => this.#end(thread, 'It crashed its parser.'));
    thread.unref();
    for (const { message } of this.#tasks) thread.postMessage(message);
  }

  #check(thread: Worker): void {
    const { parsingMs, parsingBytes } = this.#limits;
    const [task] = this.#tasks;
    this.#silentMs += CHECK_MS;
    if (this.#silentMs >= (task ? parsingMs : IDLE_MS))
      this.#end(thread, `Reading it took more than ${parsingMs / 1000} seconds.`);
    else if (task) {
      // A thread's own heap limit leaves out buffers, which is where a compressed stream is unpacked.
      thread.getHeapStatistics().then(
        (heap) => {
          if (task === this.#tasks[0] && heap.used_heap_size + heap.external_memory > parsingBytes)
            this.#end(thread, `Reading it took more than ${parsingBytes / MEBIBYTE} MiB of memory.`);
        },
        () => {},
      );
    }
  }

  #end(thread: Worker, reason: string): void {
    if (thread !== this.#thread) return;
    clearInterval(this.#watch);
    this.#thread = undefined;
    void thread.terminate();
    this.#tasks.shift()?.reject(unreadable(reason));
    if (this.#tasks.length > 0) this.#start();
  }
}
