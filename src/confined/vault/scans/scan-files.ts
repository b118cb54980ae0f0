import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { constants, setPriority } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { NuncioError } from '../../../protocol/errors.ts';
import { formatOf } from '../../../protocol/formats.ts';
import type { JobInput, JobOutput, Language } from '../../../protocol/jobs.ts';
import { languagesAmong, type ScanPrograms } from '../../../protocol/scans.ts';
import { guessLanguage } from '../../../text/languages.ts';
import { words as wordsOf } from '../../../text/words.ts';
import { isGibberish, scannedLines } from '../formats/scan-layout.ts';
import { MEBIBYTE, SCAN_LIMITS, FILE_LIMITS } from '../limits.ts';
import { memoryOf } from '../parser.ts';
import { unreadable, openVaultFile } from '../read-file.ts';
import { describePicture, jpegAsPdf } from './picture-file.ts';
import { type ScanFolder, ScannedPages } from './scanned-pages.ts';

type Limits = Pick<typeof SCAN_LIMITS, 'processorSeconds' | 'seconds' | 'memoryBytes'>;

const CHECKS_PER_SECOND = 10;
const TICKS_PER_SECOND = 100;

async function processorSecondsOf(pid: number | undefined): Promise<number> {
  const fields = (await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '')).split(') ').at(-1)!.split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

/** Runs a program on one core at the lowest priority, and returns what it prints. */
async function runGently(
  program: string,
  words: string[],
  input: Uint8Array,
  limits: Limits,
): Promise<Buffer> {
  // Its complaints may quote the document.
  const child = spawn(program, words, { env: { OMP_THREAD_LIMIT: '1' }, stdio: ['pipe', 'pipe', 'ignore'] });
  await once(child, 'spawn').catch(() => Promise.reject(new NuncioError('unavailable')));
  setPriority(child.pid!, constants.priority.PRIORITY_LOW);
  child.stdin.on('error', () => {}).end(input);
  let overrun: string | undefined;
  // Counted in checks, so that a machine's sleep is not held against a page.
  let checks = 0;
  const check = async (): Promise<void> => {
    if (++checks > limits.seconds * CHECKS_PER_SECOND) overrun = `${limits.seconds} seconds`;
    if ((await processorSecondsOf(child.pid)) > limits.processorSeconds)
      overrun = `${limits.processorSeconds} seconds of the processor`;
    if ((await memoryOf(child)) > limits.memoryBytes)
      overrun = `${limits.memoryBytes / MEBIBYTE} MiB of memory`;
    if (overrun) child.kill('SIGKILL');
  };
  const watch = setInterval(() => void check(), 1000 / CHECKS_PER_SECOND);
  const [output] = await Promise.all([buffer(child.stdout), once(child, 'close')]).finally(() =>
    clearInterval(watch),
  );
  if (child.exitCode === 0) return output;
  // The machine is shutting down, or somebody wants the processor back. That is no fault of the page.
  if (child.signalCode === 'SIGTERM') throw new NuncioError('timeout');
  throw unreadable(overrun ? `It took more than ${overrun}.` : 'The picture is damaged.');
}

/** No page is begun after this, so that what was read soon answers and a newer file gets its turn. */
const JOB_MS = 10_000;
/** Pixels: 300 to the inch on a sheet of A4. */
const LONGER_SIDE = 3500;
/** Tesseract guesses which way up the page is, even from a few letters. */
const TURNING = '--psm 1 -c min_orientation_margin=0 -c min_characters_to_try=10';
const AS_IT_LIES = '--psm 3';

const BESIDE_ENGLISH: Partial<Record<Language, string>> = {
  de: 'deu',
  fr: 'fra',
  es: 'spa',
  it: 'ita',
  zh: 'chi_sim',
};
const HEAD_STARTS = new Map(
  (['en', ...Object.keys(BESIDE_ENGLISH)] as Language[]).map((language) => [language, 100]),
);

interface Reader extends ScanPrograms {
  languages: string[];
  limits: Limits;
}

async function prepare(programs: ScanPrograms, limits: Limits): Promise<Reader> {
  const ask = (program: string, word: string): Promise<string> =>
    runGently(program, [word], Buffer.alloc(0), SCAN_LIMITS).then(String, () =>
      Promise.reject(new NuncioError('sandbox-unavailable')),
    );
  await ask(programs.pdftoppm, '-v');
  const languages = languagesAmong(await ask(programs.tesseract, '--list-langs'));
  if (languages.length === 0) throw new NuncioError('sandbox-unavailable');
  return { ...programs, languages, limits };
}

/** Nothing if the file is no longer the one that the parser looked at. */
async function bytesOf(root: string, path: string, hash: string): Promise<Buffer | undefined> {
  try {
    const { handle } = openVaultFile(root, path);
    const bytes = await buffer(createReadStream('', { fd: handle, end: FILE_LIMITS.binaryBytes }));
    const digest = await crypto.subtle.digest('SHA-256', new Uint8Array(bytes));
    return Buffer.from(digest).toString('hex') === hash ? bytes : undefined;
  } catch {
    return undefined;
  }
}

function languageOf(tsv: string): string | undefined {
  const text = scannedLines(tsv)
    .flatMap(({ cells }) => cells)
    .join(' ');
  return BESIDE_ENGLISH[guessLanguage(text, wordsOf(text), HEAD_STARTS)];
}

async function recognise(reader: Reader, path: string, bytes: Buffer, page: number): Promise<string> {
  const draw = (pdf: Buffer, side: number): Promise<Buffer> => {
    // Comments are annotations, and so are the fields of a form.
    const words = `-gray -cropbox -hide-annotations -scale-to ${side} -f ${page} -l ${page} -`;
    return runGently(reader.pdftoppm, words.split(' '), pdf, reader.limits);
  };
  const options = ['-c', 'tessedit_create_tsv=1'];
  let image = bytes;
  if (formatOf(path) === 'pdf') image = await draw(bytes, LONGER_SIDE);
  else {
    const picture = describePicture(bytes)!;
    const side = Math.min(LONGER_SIDE, Math.max(picture.width, picture.height));
    if (picture.isJpeg) image = await draw(jpegAsPdf(bytes, picture), side);
    if (picture.pages > 1) options.push('-c', `tessedit_page_number=${page - 1}`);
  }
  const read = async (mode: string, languages = reader.languages): Promise<string> => {
    const all = ['-', '-', '-l', languages.join('+'), ...mode.split(' '), ...options];
    return String(await runGently(reader.tesseract, all, image, reader.limits));
  };
  const tsv = await read(TURNING);
  if (isGibberish(tsv)) return read(AS_IT_LIES);
  // With English first, Tesseract is sure of "citta" and never tries "città".
  const own = languageOf(tsv);
  return own && reader.languages.includes(own)
    ? read(TURNING, [...new Set([own, ...reader.languages])])
    : tsv;
}

/** Has Tesseract read these pages, in order, for a while. The next `index` job of a file takes in what was found. */
export async function scanFiles(
  root: string,
  folder: ScanFolder,
  { programs, files }: JobInput<'vault', 'scan'>,
  limits: Limits = SCAN_LIMITS,
): Promise<JobOutput<'vault', 'scan'>> {
  const reader = await prepare(programs, limits);
  const notAfter = performance.now() + JOB_MS;
  for (const [at, { path, hash, pages }] of files.entries()) {
    const scanned = new ScannedPages(folder, hash);
    const bytes = await bytesOf(root, path, hash);
    for (const page of pages) {
      if (!bytes || scanned.isDone(page)) continue;
      try {
        await scanned.keep(page, { tsv: await recognise(reader, path, bytes, page) });
      } catch (error) {
        if (!(error instanceof NuncioError) || error.code !== 'malformed') throw error;
        await scanned.keep(page, { why: error.message });
      }
      if (performance.now() > notAfter) return { finished: page === pages.at(-1) ? at + 1 : at };
    }
  }
  return { finished: files.length };
}
