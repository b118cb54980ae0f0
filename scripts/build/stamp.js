// Every command of a checkout asks this whether dist/ is stale, so it loads the build only if it is.
import { require, ROOT } from '../../bin/common.js';

const { existsSync, readFileSync, statSync } = require('node:fs');

export const STAMP = `${ROOT}dist/.sources`;

/** The size and time of each path. A folder's time shows that a file has come or gone. */
export function stampOf(paths) {
  return paths
    .map((path) => {
      const stats = statSync(ROOT + path, { throwIfNoEntry: false });
      return `${stats?.size} ${stats?.mtimeMs}`;
    })
    .join();
}

export function isBuilt() {
  try {
    const { sources, stamp, bundles } = JSON.parse(readFileSync(STAMP, 'utf8'));
    return stampOf(sources) === stamp && bundles.every((name) => existsSync(`${ROOT}dist/${name}.js`));
  } catch {
    return false;
  }
}

/** Brings dist/ up to date with the sources. */
export async function ensureBuilt() {
  if (isBuilt()) return;
  const { buildIfStale, ensureDependencies } = await import('./build.js');
  await ensureDependencies();
  await buildIfStale();
}
