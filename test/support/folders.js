import { randomInt } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A new, empty folder. Not `mkdtemp`, whose mixed case now and then makes a path look like a token, which is redacted. */
export function newFolder(name, parent = tmpdir()) {
  const letters = String.fromCodePoint(...Array.from({ length: 7 }, () => 97 + randomInt(26)));
  const folder = join(realpathSync(parent), `${name}-${letters}`);
  mkdirSync(folder, { mode: 0o700 });
  return folder;
}
