import { createHash } from 'node:crypto';
import { accessSync, constants, createReadStream, lstatSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { NuncioError } from '../../protocol/errors.ts';

export function outputError(out: string, error: unknown): NuncioError {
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

export const partialFileFor = (out: string, request: string): string =>
  join(dirname(out), `.nuncio-${request}.part`);

export async function holdsFile(path: string, file: { size: number; sha256: string }): Promise<boolean> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size !== file.size) return false;
  const hash = createHash('sha256');
  for await (const bytes of createReadStream(path, { highWaterMark: 1024 * 1024 }))
    hash.update(bytes as Buffer);
  return hash.digest('hex') === file.sha256;
}

export function takeName(partial: string, out: string, force: boolean): void {
  checkOutput(out, force);
  // A rename replaces whatever has the name, so the name is claimed first.
  if (!force) writeFileSync(out, '', { flag: 'wx' });
  renameSync(partial, out);
}
