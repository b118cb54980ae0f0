import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { ROOT } from '../../bin/common.js';

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(licen[cs]e|copying|notice|third.?party)/i;

/** Where the build lists the name and version of each package in dist/, for the audit. */
export const BUNDLED_PACKAGES = resolve(ROOT, 'dist/.packages.json');

/** The manifest and folder of every package that one of the `bundled` files belongs to. */
export function packagesOf(bundled) {
  const folders = new Set(bundled.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  return [...folders]
    .map((folder) => resolve(ROOT, folder))
    .map((folder) => ({ ...JSON.parse(readFileSync(resolve(folder, 'package.json'), 'utf8')), folder }));
}

export function noticesFor(packages) {
  const notices = new Set(packages.map(noticeOf));
  const opening = "Nuncio's bundles hold code from these packages, each under its own licence.";
  return `${[opening, ...[...notices].toSorted()].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}

function noticeOf({ folder, name, version, license, author, repository }) {
  const read = (file) => readFileSync(resolve(folder, file), 'utf8').trim();
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE_FILE.test(entry.name))
    .map((entry) => read(entry.name));
  // Its package names its licence, but lacks the text.
  if (name === 'onnxruntime-node') texts.push(read(resolve(import.meta.dirname, 'onnxruntime-licence.txt')));
  const about = [`${name} ${version}`, license, author?.name ?? author, repository?.url ?? repository];
  return [about.filter(Boolean).join('\n'), ...texts].join('\n\n');
}
