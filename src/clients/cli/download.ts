import { createHash } from 'node:crypto';
import {
  accessSync,
  constants,
  createReadStream,
  lstatSync,
  renameSync,
  writeFileSync,
  rmSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { NuncioError, asNuncioError, type ErrorCode } from '../../protocol/errors.ts';
import { FILE_IS_GONE } from '../../protocol/file-fetching.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Client } from '../../system/control-client.ts';
import { sweepAfter } from '../../system/release-memory.ts';

function outputError(out: string, error: unknown): NuncioError {
  if (error instanceof NuncioError) return error;
  return new NuncioError(
    'unusable-output',
    `${out} cannot be written (${(error as NodeJS.ErrnoException).code}).`,
  );
}

export function checkOutput(out: string, force: boolean): void {
  try {
    accessSync(dirname(out), constants.W_OK);
    const existing = lstatSync(out, { throwIfNoEntry: false });
    if (existing && !existing.isFile())
      throw new NuncioError('unusable-output', `${out} is a folder, a link or a device.`, 'Name a file.');
    if (existing && !force)
      throw new NuncioError(
        'unusable-output',
        `${out} already exists.`,
        'Move it away, or ask with another --out or with --force.',
      );
  } catch (error) {
    throw outputError(out, error);
  }
}

const partialFileFor = (out: string, request: string): string =>
  join(dirname(out), `.nuncio-${request}.part`);

async function holdsFile(path: string, file: { size: number; sha256: string }): Promise<boolean> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size !== file.size) return false;
  const hash = createHash('sha256');
  for await (const bytes of createReadStream(path, { highWaterMark: 1024 * 1024 }))
    hash.update(bytes as Buffer);
  return hash.digest('hex') === file.sha256;
}

function takeName(partial: string, out: string, force: boolean): void {
  checkOutput(out, force);
  // A rename replaces whatever has the name, so the name is claimed first.
  if (!force) writeFileSync(out, '', { flag: 'wx' });
  renameSync(partial, out);
}

export type Result = Output<'wait'>;

const CHUNKS_AHEAD = LIMITS.chunksInFlightPerPeer - 1;
const RETRY_MS = 2 * SECOND;
const TURN_POLL_MS = SECOND / 4;

const PASSING: ReadonlySet<ErrorCode> = new Set([
  'unreachable',
  'timeout',
  'unavailable',
  'frame-truncated',
  'paused',
  'busy',
  'rate-limited',
]);

/** Chunks are written in order, so the partial file's length says where to go on. Returns what stopped it, if anything. */
async function fill(
  client: Client,
  partial: string,
  { request, size }: { request: string; size: number },
  patienceMs: number,
): Promise<NuncioError | undefined> {
  await using file = await open(
    partial,
    constants.O_WRONLY | constants.O_CREAT | constants.O_NOFOLLOW,
    0o600,
  );
  const pull = (index: number): Promise<{ data: unknown } | NuncioError> =>
    client.call('file.chunk', { request, index, raw: true }).catch(asNuncioError);
  const chunks = Math.ceil(size / LIMITS.chunkBytes);
  const ahead: ReturnType<typeof pull>[] = [];
  let index = Math.floor((await file.stat()).size / LIMITS.chunkBytes);
  let stuckSince: number | undefined;
  while (index < chunks) {
    while (ahead.length < Math.min(stuckSince ? 1 : CHUNKS_AHEAD, chunks - index))
      ahead.push(pull(index + ahead.length));
    const chunk = await ahead.shift()!;
    if (chunk instanceof NuncioError) {
      if (!PASSING.has(chunk.code)) throw chunk;
      stuckSince ??= Date.now();
      if (Date.now() - stuckSince >= patienceMs) return chunk;
      await Promise.all([...ahead.splice(0), setTimeout(RETRY_MS)]);
      continue;
    }
    const bytes = chunk.data as Buffer;
    const { bytesWritten } = await file.write(bytes, 0, bytes.length, index * LIMITS.chunkBytes);
    if (bytesWritten < bytes.length)
      throw new NuncioError('unusable-output', `The disk of ${partial} is full.`);
    sweepAfter(bytes.length);
    index += 1;
    stuckSince = undefined;
  }
  await file.sync();
  return undefined;
}

/** Two commands that wait for one file would write the same partial file, so they take turns. */
async function awaitTurn(
  client: Client,
  request: string,
  patienceMs: number,
): Promise<Output<'file.claim'>['state']> {
  const until = Date.now() + patienceMs;
  for (;;) {
    const { state } = await client.call('file.claim', { request });
    if (state !== 'taken' || Date.now() >= until) return state;
    await setTimeout(TURN_POLL_MS);
  }
}

/** Where a result is an approved file that is not written yet, fetches and writes it. Patience counts from the last progress. */
export async function download(client: Client, result: Result, patienceMs: number): Promise<Result> {
  const { request, delivery, size, sha256 } = result;
  if (!delivery || delivery.isWritten || size === undefined || sha256 === undefined) return result;
  const written = { ...result, delivery: { ...delivery, isWritten: true } };
  const turn = await awaitTurn(client, request, patienceMs);
  if (turn === 'written') return written;
  if (turn === 'taken')
    return { ...result, outcome: 'queued', note: 'Another command is fetching this file.' };
  const { out, force } = delivery;
  const partial = partialFileFor(out, request);
  try {
    if (!(await holdsFile(out, { size, sha256 }))) {
      checkOutput(out, force);
      const obstacle = await fill(client, partial, { request, size }, patienceMs);
      if (obstacle) return { ...result, outcome: 'queued', note: obstacle.message };
      if (!(await holdsFile(partial, { size, sha256 })))
        throw new NuncioError('wrong-hash', undefined, `"nuncio wait ${request}" fetches it anew.`);
      takeName(partial, out, force);
    }
  } catch (thrown) {
    const error = outputError(out, thrown);
    if (FILE_IS_GONE.has(error.code)) rmSync(partial, { force: true });
    throw error;
  }
  await client.call('file.written', { request });
  return written;
}
