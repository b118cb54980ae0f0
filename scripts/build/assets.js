import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../bin/common.js';

/** The files of a client that runs in a browser, each with its path in `folder`, and the files that went into them. */
export async function buildPage(source, folder) {
  const { build } = await import('esbuild');
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [join(source, 'app.tsx')],
    outdir: folder,
    bundle: true,
    inject: [join(source, 'globals.ts')].filter((path) => existsSync(path)),
    splitting: true,
    format: 'esm',
    target: 'es2023',
    minify: true,
    logLevel: 'error',
    metafile: true,
    write: false,
  });
  const fixed = readdirSync(join(source, 'public')).map((name) => ({
    path: join(folder, name),
    contents: readFileSync(join(source, 'public', name)),
  }));
  return { files: [...outputFiles, ...fixed], inputs: Object.keys(metafile.inputs) };
}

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

const ISOLATE = /^(LICENSE|package\.json|(isolated-vm|index|node-gyp-build)\.js|prebuilds\/linux-.*\.node)$/;
const RUNTIME =
  /^(package\.json|dist\/.*\.js(on)?|bin\/napi-v\d+\/linux\/\w+\/(.*\.node|libonnxruntime\.so\.1))$/;

/** For each bundle that loads native code: the packages that it needs, and which of their files. */
const NATIVE = {
  tools: { 'isolated-vm': ISOLATE, 'node-gyp-build': ISOLATE },
  encoder: { 'onnxruntime-node': RUNTIME, 'onnxruntime-common': RUNTIME },
};

/**
 * The Linux builds of native packages and their loaders, placed where the bundles in `folder` resolve them. As
 * dependencies they would run install scripts: isolated-vm's fails under Node 20, and ONNX Runtime's downloads CUDA.
 */
export function nativeFiles(bundles, folder) {
  const packages = bundles.flatMap((bundle) => Object.entries(NATIVE[bundle] ?? {}));
  return packages.flatMap(([name, wanted]) =>
    readdirSync(join(ROOT, 'node_modules', name), { recursive: true })
      .filter((path) => wanted.test(path))
      .map((path) => join('node_modules', name, path))
      .map((source) => ({ source, path: join(folder, source), contents: readFileSync(join(ROOT, source)) })),
  );
}
