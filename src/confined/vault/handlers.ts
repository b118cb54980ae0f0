import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { NuncioError } from '../../protocol/errors.ts';
import type { IndexedFile, JobHandlers } from '../../protocol/jobs.ts';
import { modifiedInStamp } from '../../system/file-stamp.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import { piecesOf } from '../../text/passage.ts';
import { EncoderProcess } from '../encoder/process.ts';
import { discardIndex, FORMAT_KEY, isDamage, openIndexDatabase } from './index-database.ts';
import { FILE_LIMITS, steadyNow } from './limits.ts';
import { Parser } from './parser.ts';
import { PassageIndex } from './passage-index.ts';
import { rawFileHandlers } from './raw-file.ts';
import type { ReadDocument } from './read-document.ts';
import { failure, hashOfFile } from './read-file.ts';
import { removedLines } from './removed.ts';
import { scanFiles } from './scans/scan-files.ts';
import { scannedFiles, ScannedPages } from './scans/scanned-pages.ts';
import { search } from './search.ts';
import { stretchOf } from './stretch.ts';
import { compact } from './vectors.ts';

type Embedder = Pick<EncoderProcess, 'embed'>;

/** Each round is one write, and is all that a kill can lose. */
const PASSAGES_PER_ROUND = 16;
const EMBEDDING_MS = 2000;

/** Embeds waiting passages for a short while, those of the newest notes first. */
async function embedSome(index: PassageIndex, encoder: Embedder): Promise<void> {
  for (const deadline = performance.now() + EMBEDDING_MS; performance.now() < deadline;) {
    const round = index.unembedded(PASSAGES_PER_ROUND).map((entry) => ({
      entry,
      texts: piecesOf(index.passage(entry)).map(({ text }) => text),
    }));
    if (round.length === 0) return;
    const vectors = new Map(
      round.flatMap(({ texts }) => texts.map((text) => [text, index.vectors.known(text)])),
    );
    const missing = [...vectors.keys()].filter((text) => !vectors.get(text));
    const embedded = await (missing.length > 0 ? encoder.embed(missing) : setImmediate([]));
    for (const [at, text] of missing.entries()) vectors.set(text, compact(embedded[at]!));
    index.write(() => {
      for (const { entry, texts } of round)
        index.embedded(
          entry,
          texts.map((text) => [text, vectors.get(text)!]),
        );
    });
  }
}

/** How long indexing runs before waiting searches get their turn. */
const SLICE_MS = 25;

/** Files that the parser may be ahead by, so that it works while the index is written. */
const FILES_AHEAD = 64;
const FILES_PER_WRITE = 32;
const CHARACTERS_PER_WRITE = 200_000;
/** Many slow files must not carry a job past its deadline. Those not reached stay waiting. */
const JOB_MS = 5 * 60_000;
/** Nor may many long ones make its reply too large for the queue. */
const SKETCH_CHARACTERS_PER_JOB = 1_000_000;

export function createVaultHandlers(
  folders: { vault: string; index: string },
  parser = new Parser(FILE_LIMITS),
  forQuestions: Embedder = new EncoderProcess('embed'),
  forNotes: Embedder = new EncoderProcess('embed', { isBackground: true }),
): JobHandlers<'vault'> {
  const root = realpathSync.native(folders.vault);
  const scans = { path: join(folders.index, 'scans'), version: FORMAT_KEY };
  /** Opened when first needed, so that neither damage nor a full disk keeps the Vault from starting. */
  let opened: PassageIndex | undefined;
  /** From when damage is found until the Core has taken its inventory. */
  let isLost = false;

  function mend(error: unknown): never {
    if (!isDamage(error, !opened)) throw error;
    opened?.close();
    [opened, isLost] = [undefined, true];
    discardIndex(folders.index);
    throw new NuncioError('index-lost');
  }

  function withIndex<Result>(work: (index: PassageIndex) => Result): Result {
    if (isLost) throw new NuncioError('index-lost');
    try {
      return work((opened ??= new PassageIndex(openIndexDatabase(folders.index))));
    } catch (error) {
      return mend(error);
    }
  }

  const write = (changes: (index: PassageIndex) => void): void =>
    withIndex((index) => index.write(() => changes(index)));

  async function store(documents: ReadDocument[]): Promise<void> {
    while (documents.length > 0) {
      const deadline = performance.now() + SLICE_MS;
      write((index) => {
        for (let next = documents.shift(); next; next = documents.shift()) {
          const { result, renditions } = next;
          if (renditions && result.hash)
            index.put(result.document, result.hash, renditions, modifiedInStamp(result.stamp));
          else index.remove(result.document);
          if (performance.now() > deadline) break;
        }
      });
      await setImmediate();
    }
  }

  return {
    async index({ files }) {
      const notAfter = steadyNow() + JOB_MS;
      const read = ({ document, path }: (typeof files)[number]): Promise<ReadDocument | undefined> =>
        parser.run('read', { root, document, path, notAfter, scans }).catch((error: NuncioError) =>
          // With no parser to read it, the file stays waiting.
          error.code === 'unavailable' ? undefined : { result: failure(document, path, error) },
        );
      const ahead = files.slice(0, FILES_AHEAD).map(read);
      const results: IndexedFile[] = [];
      const ready: ReadDocument[] = [];
      let characters = 0;
      let sketched = 0;
      for (let next = await ahead.shift(); next; next = await ahead.shift()) {
        const following = files[results.length + FILES_AHEAD];
        if (following) ahead.push(read(following));
        if (!next.result.hash)
          Object.assign(next.result, await hashOfFile(root, files[results.length]!.path));
        results.push(next.result);
        ready.push(next);
        characters += next.result.characters;
        sketched += next.result.sketch?.length ?? 0;
        if (sketched > SKETCH_CHARACTERS_PER_JOB || steadyNow() > notAfter) break;
        if (ready.length < FILES_PER_WRITE && characters < CHARACTERS_PER_WRITE) continue;
        await store(ready.splice(0));
        characters = 0;
      }
      await store(ready);
      return { files: results };
    },
    scan: (input) => scanFiles(root, scans, input),
    async forget({ documents, scanned = [] }) {
      write((index) => documents.forEach((document) => index.remove(document)));
      for (const hash of scanned) await new ScannedPages(scans, hash).forget();
      return {};
    },
    ...rawFileHandlers(root),
    inventory() {
      const held = isLost ? undefined : unlessFailing(() => withIndex((index) => index.documents()));
      const wasDamaged = isLost;
      isLost = false;
      const documents = held ?? withIndex((index) => index.documents());
      return { documents, scanned: scannedFiles(scans), wasDamaged };
    },
    removed: (input) => ({ lines: withIndex((index) => removedLines(index, input)) }),
    stretch: (input) => withIndex((index) => stretchOf(index, input)),
    async embed({ hasModels }) {
      if (hasModels)
        await embedSome(
          withIndex((index) => index),
          forNotes,
        ).catch(mend);
      const waiting = hasModels ? withIndex((index) => index.countUnembedded()) : 0;
      if (waiting === 0) write((index) => index.vectors.sweep());
      return { waiting };
    },
    search: (input) => withIndex((index) => search(index, input)),
    async nearest(input) {
      const [meaning] = await forQuestions.embed([input.question]);
      return withIndex((index) => search(index, input, meaning));
    },
  };
}
