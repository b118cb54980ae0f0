// The console imports this file. Schemas are marked pure, so that zod stays out of its bundle.
import * as z from 'zod';
import { LIMITS } from './limits.ts';

export const WHOLE_VAULT = '.';

const segmentsOf = (path: string): string[] => path.split('/').filter((part) => part !== '' && part !== '.');

/** A path inside the vault, in its one spelling: composed accents, no `./`, no trailing slash. */
export const vaultPath = /* @__PURE__ */ z
  .string()
  .min(1)
  .max(LIMITS.pathCharacters)
  .refine((path) => !path.startsWith('/') && !path.includes('\0') && !segmentsOf(path).includes('..'), {
    message: 'must be relative to the vault, without ".."',
    params: { code: 'invalid-path' },
    abort: true,
  })
  .overwrite((path) => segmentsOf(path.normalize('NFC')).join('/') || WHOLE_VAULT);

export function isWithin(folder: string, path: string): boolean {
  return folder === WHOLE_VAULT || path === folder || path.startsWith(`${folder}/`);
}

export function parentOf(path: string): string {
  const slash = path.lastIndexOf('/');
  return slash < 0 ? WHOLE_VAULT : path.slice(0, slash);
}

/** The path itself, then each folder above it up to the whole vault. */
export function selfAndAncestors(path: string): string[] {
  return path === WHOLE_VAULT ? [path] : [path, ...selfAndAncestors(parentOf(path))];
}

/** Those of the paths that are beneath none of the others, each once. */
export function outermost(paths: Iterable<string>): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !selfAndAncestors(path).some((above) => above !== path && all.has(above)));
}
