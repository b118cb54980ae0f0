import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './common.js';

const BULL_BOARD = join(ROOT, 'node_modules', '@bull-board', 'ui', 'dist');
const ADDITIONS =
  '<link rel="stylesheet" href="static/contrast.css"><script defer src="static/button-names.js"></script>';

/** Bull Board's files and ours, each with its path in `folder`. Its page loses the web fonts and the inline styles. */
export function queuePageFiles(folder) {
  const page = readFileSync(join(BULL_BOARD, 'index.ejs'), 'utf8')
    .replace(/<link href="https:[^>]*>/, '')
    .replace(/<div id="root">.*<\/div>/s, '<div id="root"></div>')
    .replace('</head>', `${ADDITIONS}</head>`);
  const assets = [
    join(BULL_BOARD, 'static'),
    join(ROOT, 'src', 'features', 'node', 'dashboard', 'static'),
  ].flatMap((source) =>
    readdirSync(source, { recursive: true })
      .filter((path) => statSync(join(source, path)).isFile())
      .map((path) => ({ path: join(folder, 'static', path), contents: readFileSync(join(source, path)) })),
  );
  return [{ path: join(folder, 'index.ejs'), contents: page }, ...assets];
}
