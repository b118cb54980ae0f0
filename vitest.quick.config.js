import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { defineConfig } from 'vitest/config';
import everyday from './vitest.config.js';

const IMPORT = /^(?:import|export) (?!type )(?:[^;']* from )?'([^']+)';$/gm;

/** A node, a sandbox, a browser and a model each run in a process, so this finds them however a test gets there. */
function canStartProcess(test) {
  const files = new Set([test]);
  for (const file of files) {
    for (const [, name] of readFileSync(file, 'utf8').matchAll(IMPORT)) {
      if (name === 'node:child_process') return true;
      const path = join(dirname(file), name);
      if (name.startsWith('.') && existsSync(path)) files.add(path);
    }
  }
  return false;
}

const { include, exclude } = everyday.test;

export default defineConfig({
  test: {
    ...everyday.test,
    include: globSync(include, { exclude }).filter((test) => !canStartProcess(test)),
  },
});
