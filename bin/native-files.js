import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './common.js';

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
