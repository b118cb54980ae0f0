import { cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { ROOT } from '../../bin/common.js';
import { newFolder } from '../support/folders.js';

/** A checkout with the real launcher and settings, and the given files as its sources. */
export function makeCheckout(files) {
  const root = newFolder('nuncio checkout');
  onTestFinished(() => rmSync(root, { recursive: true }));
  const copied = [
    'bin',
    'infra',
    'scripts',
    'package.json',
    'package-lock.json',
    'tsconfig.json',
    '.dependency-cruiser.js',
  ];
  for (const name of copied) cpSync(join(ROOT, name), join(root, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(root, 'node_modules'));
  const write = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: 0o755 });
  };
  for (const [path, text] of Object.entries(files)) write(path, text);
  return { root, write };
}
