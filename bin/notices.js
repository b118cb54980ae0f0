import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { ROOT } from './common.js';

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(licen[cs]e|copying|notice|third.?party)/i;

/** The licence and notice files of every package that one of the `bundled` files belongs to. */
export function noticesFor(bundled) {
  const folders = new Set(bundled.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  const notices = new Set([...folders].map((folder) => noticeOf(resolve(ROOT, folder))));
  const opening = "Nuncio's bundles hold code from these packages, each under its own licence.";
  return `${[opening, ...[...notices].toSorted()].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}

function noticeOf(folder) {
  const read = (name) => readFileSync(resolve(folder, name), 'utf8').trim();
  const { name, version, license, author, repository } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE_FILE.test(entry.name))
    .map((entry) => read(entry.name));
  // Its package names its licence, but lacks the text.
  if (name === 'onnxruntime-node') texts.push(read(resolve(ROOT, 'bin/onnxruntime-licence.txt')));
  const about = [`${name} ${version}`, license, author?.name ?? author, repository?.url ?? repository];
  return [about.filter(Boolean).join('\n'), ...texts].join('\n\n');
}
