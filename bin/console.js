import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './common.js';

const SOURCE = join(ROOT, 'src', 'clients', 'console');

/** The files of the web console, each with its path in `folder`, and the files that went into them. */
export async function buildConsole(folder) {
  const { build } = await import('esbuild');
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [join(SOURCE, 'app.tsx')],
    outdir: folder,
    bundle: true,
    splitting: true,
    format: 'esm',
    target: 'es2023',
    minify: true,
    logLevel: 'error',
    metafile: true,
    write: false,
  });
  const fixed = readdirSync(join(SOURCE, 'public')).map((name) => ({
    path: join(folder, name),
    contents: readFileSync(join(SOURCE, 'public', name)),
  }));
  return { files: [...outputFiles, ...fixed], inputs: Object.keys(metafile.inputs) };
}
