import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './common.js';

const WANTED = /^(LICENSE|package\.json|(isolated-vm|index|node-gyp-build)\.js|prebuilds\/linux-.*\.node)$/;

/**
 * isolated-vm's Linux builds and their loader, placed where the bundles in `folder` resolve them. As a
 * dependency it would run its install script, which fails under Node 20.
 */
export function isolateFiles(folder) {
  return ['node_modules/isolated-vm', 'node_modules/node-gyp-build'].flatMap((source) =>
    readdirSync(join(ROOT, source), { recursive: true })
      .filter((path) => WANTED.test(path))
      .map((path) => ({
        path: join(folder, source, path),
        contents: readFileSync(join(ROOT, source, path)),
      })),
  );
}
