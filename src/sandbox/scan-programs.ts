import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import { NuncioError } from '../protocol/errors.ts';
import { languagesAmong, SCAN_LANGUAGES, type ScanPrograms } from '../protocol/scans.ts';
import { unlessFailing } from '../system/unless-failing.ts';
import { fileIdentity } from './probe.ts';
import { onPath, withLibraries } from './programs.ts';

/** Where systems keep Tesseract's languages and Poppler's encodings, beside the folder of the program. */
const DATA_FOLDERS = ['tessdata', 'tesseract', 'tesseract-ocr', 'poppler'].map((name) => `../share/${name}`);
const ROOT = join(import.meta.dirname, import.meta.filename.endsWith('.ts') ? '../..' : '..');
const SCRIPT = join(ROOT, 'bin/scan-programs.js');
const INSTALL =
  'Install Tesseract and Poppler (Debian, Ubuntu: `sudo apt-get install poppler-utils tesseract-ocr-all`), or install micromamba and Nuncio will fetch them.';

/** The Vault holds this folder from its start, so it sees what is fetched into it with no restart. */
function fetchedFolder(): string {
  const configured = process.env['XDG_CACHE_HOME'] ?? '';
  return join(isAbsolute(configured) ? configured : join(homedir(), '.cache'), 'nuncio/toolchain/scans');
}

/** What the Vault's sandbox must show for the programs to run, and a key that changes when that does. */
export async function scanHoldings(): Promise<{ paths: string[]; key: string }> {
  // A node runs without a cache, and says so if it has something to fetch.
  unlessFailing(() => mkdirSync(fetchedFolder(), { recursive: true, mode: 0o700 }));
  const installed = ['tesseract', 'pdftoppm'].flatMap((name) => onPath([name]) ?? []);
  const needs = (await Promise.all(installed.map(withLibraries))).flatMap(({ path, libraries }) => [
    ...libraries,
    ...DATA_FOLDERS.map((folder) => join(dirname(path), folder)),
    path,
  ]);
  const paths = [...new Set([fetchedFolder(), ...needs])].filter((path) => existsSync(path));
  return { paths, key: paths.map((path) => `${path} ${fileIdentity(path)}`).join() };
}

async function runScript(words: string[], signal?: AbortSignal): Promise<Partial<ScanPrograms>> {
  const installed = { tesseract: onPath(['tesseract']), pdftoppm: onPath(['pdftoppm']) };
  if (installed.tesseract && installed.pdftoppm) return installed;
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [SCRIPT, fetchedFolder(), ...words], {
      signal,
    });
    const fetched = (name: string): string | undefined =>
      stdout.trim() ? join(stdout.trim(), name) : undefined;
    return {
      tesseract: installed.tesseract ?? fetched('tesseract'),
      pdftoppm: installed.pdftoppm ?? fetched('pdftoppm'),
    };
  } catch (error) {
    const reason = (error as { stderr?: string }).stderr?.trim().split('\n').at(-1) ?? '';
    throw new NuncioError('sandbox-unavailable', `Tesseract cannot be had: ${reason}`, INSTALL);
  }
}

/** The system's programs, or else the pinned ones, which the first call fetches. */
export async function findScanPrograms(onFetch: () => void, signal?: AbortSignal): Promise<ScanPrograms> {
  const { tesseract, pdftoppm } = await runScript([], signal);
  if (tesseract && pdftoppm) return { tesseract, pdftoppm };
  onFetch();
  return (await runScript(['fetch'], signal)) as ScanPrograms;
}

/** For `doctor`, which fetches nothing. A node works without them. */
export async function describeScanPrograms(): Promise<string> {
  const { tesseract, pdftoppm } = await runScript([]);
  if (!tesseract || !pdftoppm) {
    return onPath(['micromamba']) || process.env['MAMBA_EXE']
      ? `Tesseract and Poppler are fetched from conda-forge into ${fetchedFolder()} when the vault first holds a scan or a picture`
      : `scans and pictures are not read. ${INSTALL}`;
  }
  const { stdout } = await promisify(execFile)(tesseract, ['--list-langs'], { env: {} }).catch(() => {
    throw new NuncioError('sandbox-unavailable', `${tesseract} does not run.`, 'Install it again.');
  });
  const known = languagesAmong(stdout);
  const lacking = SCAN_LANGUAGES.filter((language) => !known.includes(language));
  const gap = lacking.length > 0 ? `; install its data for ${lacking.join(', ')} to read those too` : '';
  return `${realpathSync(tesseract)} reads ${known.join(', ') || 'no language'}${gap}`;
}
