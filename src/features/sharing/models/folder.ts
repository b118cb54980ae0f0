import { createHash } from 'node:crypto';
import {
  createReadStream,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDiskFull, NuncioError } from '../../../protocol/errors.ts';
import {
  bytesOf,
  filesOf,
  megabytes,
  type PinnedFile,
  type PinnedModel,
  sum,
} from '../../../protocol/model-pins.ts';
import { fileStamp } from '../../../system/file-stamp.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import type { Source } from './sources.ts';

const SQLITE_BUSY = 5;
const LOCK_POLL_MS = 250;
/** The node's store may be on the same disk. */
const SPARE_BYTES = 100e6;

const sizeAt = (path: string): number => unlessFailing(() => statSync(path).size) ?? 0;

async function holds(path: string, { bytes, sha256 }: PinnedFile, signal?: AbortSignal): Promise<boolean> {
  if (sizeAt(path) !== bytes) return false;
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20, signal }))
    hash.update(chunk as Buffer);
  return hash.digest('hex') === sha256;
}

/** The models on disk. Any number of processes may use one folder at once. */
export class ModelsFolder {
  readonly path: string;
  readonly files: PinnedFile[];
  /** Stands in for the notes of a folder that cannot be written. */
  readonly #unwritten = new Map<PinnedFile, string>();

  constructor(path: string, models: PinnedModel[]) {
    this.path = path;
    this.files = models.flatMap(filesOf);
  }

  /** What was found when the file was last hashed. That holds only while the file is untouched. */
  stateOf(file: PinnedFile): 'missing' | 'unchecked' | 'whole' | 'damaged' {
    const stamp = this.#stampOf(file);
    if (!stamp) return 'missing';
    const note =
      this.#unwritten.get(file) ?? unlessFailing(() => readFileSync(this.#at(file, '.checked'), 'utf8'));
    return (['whole', 'damaged'] as const).find((state) => note === `${state} ${stamp}`) ?? 'unchecked';
  }

  inState(state: ReturnType<ModelsFolder['stateOf']>): PinnedFile[] {
    return this.files.filter((file) => this.stateOf(file) === state);
  }

  lacking(): PinnedFile[] {
    return this.files.filter((file) => this.stateOf(file) !== 'whole');
  }

  bytesHeld(files: PinnedFile[]): number {
    return sum(
      files.map((file) => (this.stateOf(file) === 'whole' ? file.bytes : sizeAt(this.#at(file, '.part')))),
    );
  }

  async check(files: PinnedFile[], signal?: AbortSignal): Promise<void> {
    for (const file of files) {
      const stamp = this.#stampOf(file);
      if (!stamp) continue;
      const isWhole = await holds(this.#at(file), file, signal).catch(() => false);
      signal?.throwIfAborted();
      this.#note(file, `${isWhole ? 'whole' : 'damaged'} ${stamp}`);
    }
  }

  /** Fetches what is missing or damaged. While another process does that, it waits. */
  async complete(source: Source, signal: AbortSignal): Promise<void> {
    await this.check(this.inState('unchecked'), signal);
    if (this.lacking().length === 0) return;
    try {
      using _lock = await this.#lock(signal);
      await this.check(this.inState('unchecked'), signal);
      const lacking = this.lacking();
      const { bavail, bsize } = statfsSync(this.path);
      if (lacking.length > 0 && bavail * bsize < bytesOf(lacking) - this.bytesHeld(lacking) + SPARE_BYTES)
        throw this.#full();
      for (const file of lacking) await this.#fetch(file, source, signal);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof NuncioError) throw error;
      if (isDiskFull(error)) throw this.#full();
      const message = `The models cannot be written in ${this.path} (${(error as Error).message}).`;
      throw new NuncioError('unusable-output', message, 'Name another folder in NUNCIO_MODELS_DIR.');
    }
  }

  async #fetch(file: PinnedFile, source: Source, signal: AbortSignal): Promise<void> {
    const part = this.#at(file, '.part');
    mkdirSync(dirname(part), { recursive: true });
    const offset = sizeAt(part);
    if (offset < file.bytes) await this.#receive(file, offset, source, signal);
    if (await holds(part, file, signal)) {
      renameSync(part, this.#at(file));
      return this.#note(file, `whole ${this.#stampOf(file)}`);
    }
    rmSync(part);
    // The fault may lie in what an earlier try left.
    if (offset > 0) return this.#fetch(file, source, signal);
    throw new NuncioError(
      'wrong-hash',
      `${file.path} from ${source.name} is damaged, or of another revision: it does not have the pinned SHA-256.`,
      `It must be ${file.name} of ${file.model.name} at ${file.model.revision}.`,
    );
  }

  async #receive(file: PinnedFile, offset: number, source: Source, signal: AbortSignal): Promise<void> {
    await using part = await open(this.#at(file, '.part'), 'a');
    try {
      const { start, body } = await source.open(file, offset, signal);
      await part.truncate(start);
      let size = start;
      for await (const chunk of body as AsyncIterable<Buffer>) {
        signal.throwIfAborted();
        await part.appendFile(chunk);
        if ((size += chunk.length) > file.bytes) break;
      }
      await part.sync();
    } catch (error) {
      if (isDiskFull(error)) throw error;
      const { code, message } = error as NodeJS.ErrnoException;
      throw source.failure(file, code === 'ECONNRESET' ? 'the connection broke' : message || String(code));
    }
  }

  /** The kernel frees SQLite's lock when its process dies, and containers that share the folder share it. */
  async #lock(signal: AbortSignal): Promise<Disposable> {
    mkdirSync(this.path, { recursive: true });
    for (;;) {
      const lock = new DatabaseSync(join(this.path, 'lock'));
      try {
        lock.exec('pragma journal_mode = memory; begin exclusive');
        return lock;
      } catch (error) {
        lock.close();
        if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
      }
      await sleep(LOCK_POLL_MS, undefined, { signal });
    }
  }

  #full(): NuncioError {
    const needed = megabytes(bytesOf(this.lacking()) - this.bytesHeld(this.lacking()) + SPARE_BYTES);
    const message = `The disk is full: the models need ${needed} free in ${this.path}.`;
    return new NuncioError('disk-full', message, 'Make room, or name another folder in NUNCIO_MODELS_DIR.');
  }

  #note(file: PinnedFile, note: string): void {
    try {
      writeFileSync(this.#at(file, '.checked'), note);
      this.#unwritten.delete(file);
    } catch {
      this.#unwritten.set(file, note);
    }
  }

  #stampOf(file: PinnedFile): string | undefined {
    return unlessFailing(() => `${file.sha256} ${fileStamp(statSync(this.#at(file), { bigint: true }))}`);
  }

  #at({ path }: PinnedFile, ending = ''): string {
    return join(this.path, path + ending);
  }
}
