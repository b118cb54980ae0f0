import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Home } from '../protocol/home.ts';
import { replaceFile } from '../system/durable-file.ts';

/** What the node must present to others. It stays out of the store, which is copied and shown. */
export interface Secrets {
  get(name: string): Promise<string | undefined>;
  set(name: string, value: string): Promise<void>;
  remove(name: string): Promise<void>;
}

export function secretsOf(home: Home): Secrets {
  const folder = join(home.root, 'secrets');
  const fileOf = (name: string): string => join(folder, `${encodeURIComponent(name)}.secret`);
  return {
    get: (name) =>
      readFile(fileOf(name), 'utf8').catch((error: NodeJS.ErrnoException) => {
        if (error.code === 'ENOENT') return undefined;
        throw error;
      }),
    async set(name, value) {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      replaceFile(fileOf(name), value);
    },
    remove: (name) => rm(fileOf(name), { force: true }),
  };
}
