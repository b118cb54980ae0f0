import { dirname, join } from 'node:path';
import { bundlePath } from './programs.ts';

const FILES = ['encoder.js', 'node_modules/onnxruntime-node', 'node_modules/onnxruntime-common'];

/** What a role that runs the search models finds beside its bundle, as pairs of paths outside and inside. */
export function encoderFiles(folderInside: string): [string, string][] {
  return FILES.map((path) => [join(dirname(bundlePath('encoder')), path), join(folderInside, path)]);
}
