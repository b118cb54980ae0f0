import { type ChildProcess, fork } from 'node:child_process';
import { constants, setPriority } from 'node:os';
import { extname, join } from 'node:path';
import { NuncioError } from '../../protocol/errors.ts';
import { INSIDE } from '../../protocol/home.ts';
import { MODEL_IDLE_MS } from '../../protocol/model-pins.ts';
import { SECOND } from '../../protocol/time.ts';
import { takingTurns } from '../../system/turns.ts';

/** With a question, each text is scored as its answer. Without, each is embedded. */
export interface EncoderTask {
  texts: string[];
  question?: string;
}

const PROGRAM = join(import.meta.dirname, extname(import.meta.filename) === '.ts' ? 'main.ts' : 'encoder.js');
/** Or glibc keeps the 40 MB that building the graph took. */
const RETURN_FREED_MEMORY = { MALLOC_ARENA_MAX: '1', MALLOC_MMAP_THRESHOLD_: '65536' };
const IDLE_MS = { waited: MODEL_IDLE_MS, background: 5 * SECOND };

/**
 * A model in a process of its own, inside the caller's sandbox. It starts on first use and ends when idle, which
 * gives back all of its memory.
 */
export class EncoderProcess {
  readonly #folder: string;
  readonly #isBackground: boolean;
  #child: ChildProcess | undefined;
  readonly #inTurn = takingTurns();
  #idle: NodeJS.Timeout | undefined;

  constructor(role: 'embed' | 'rerank', { isBackground = false, models = INSIDE.models as string } = {}) {
    this.#folder = join(models, role);
    this.#isBackground = isBackground;
  }

  embed(texts: string[]): Promise<Float32Array[]> {
    return this.#inTurn(() => this.#run({ texts }));
  }

  score(question: string, texts: string[]): Promise<number[]> {
    return this.#inTurn(() => this.#run({ texts, question }));
  }

  async #run<Result>(task: EncoderTask): Promise<Result> {
    clearTimeout(this.#idle);
    const child = (this.#child ??= this.#start());
    child.channel?.ref();
    const { promise, resolve, reject } = Promise.withResolvers<Result>();
    const fail = (): void => reject(new NuncioError('model-failed'));
    child.once('message', resolve).once('disconnect', fail).once('error', fail).send(task);
    try {
      return await promise;
    } finally {
      child.off('disconnect', fail).off('error', fail).channel?.unref();
      this.#idle = setTimeout(
        () => this.#stop(child),
        IDLE_MS[this.#isBackground ? 'background' : 'waited'],
      ).unref();
    }
  }

  #start(): ChildProcess {
    // What a crashing process prints may quote a note.
    const child = fork(PROGRAM, [this.#folder], {
      serialization: 'advanced',
      stdio: 'ignore',
      env: { ...process.env, ORT_DISABLE_TELEMETRY: '1', ...RETURN_FREED_MEMORY },
    });
    // Before the runtime starts its threads, which inherit this.
    if (this.#isBackground && child.pid) setPriority(child.pid, constants.priority.PRIORITY_LOW);
    child
      .on('error', () => this.#stop(child))
      .on('disconnect', () => this.#stop(child))
      .unref();
    return child;
  }

  #stop(child: ChildProcess): void {
    child.kill('SIGKILL');
    if (this.#child === child) this.#child = undefined;
  }
}
