import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { parseDocument } from 'htmlparser2';
import { type Entry, fromBufferPromise } from 'yauzl';
import { NuncioError } from '../../../protocol/errors.ts';
import { FILE_LIMITS, MEBIBYTE } from '../limits.ts';
import { unreadable } from '../read-file.ts';
import { decodeText } from './decode.ts';
import { type MarkupNode, outermost } from './markup.ts';

/** Office keeps a locked file, and one of its old formats, in a compound file and not in a zip. */
const COMPOUND_FILE = Buffer.from('d0cf11e0', 'hex');
const MOST_ENTRIES = 20_000;

export interface Archive {
  paths: string[];
  /** The XML at this path; nothing if there is none. */
  part: (path: string) => MarkupNode[];
}

/** Unpacks the wanted parts of a zipped document. `kind` is what it should be, such as "a Word document". */
export async function openArchive(file: Uint8Array, wanted: RegExp, kind: string): Promise<Archive> {
  const bytes = Buffer.from(file.buffer, file.byteOffset, file.length);
  if (bytes.subarray(0, 4).equals(COMPOUND_FILE)) {
    if (bytes.includes('EncryptedPackage', 0, 'utf16le')) throw unreadable('It is password protected.');
    throw unreadable("It is in Office's old format. Save it again in the format that its name gives.");
  }
  const files = await unzip(bytes, wanted).catch((error: unknown) => {
    throw error instanceof NuncioError
      ? error
      : unreadable(`It is damaged or incomplete, or is not ${kind}.`);
  });
  const part = (path: string): MarkupNode[] => parseXml(decodeText(files.get(path) ?? Buffer.alloc(0)));
  return { paths: [...files.keys()], part };
}

async function unzip(bytes: Buffer, wanted: RegExp): Promise<Map<string, Buffer>> {
  const zip = await fromBufferPromise(bytes);
  if (zip.entryCount > MOST_ENTRIES) throw unreadable('It holds more than 20,000 files.');
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) if (wanted.test(entry.fileName)) entries.push(entry);
  // The library stops at the first byte past a part's declared size, so a false size gains nothing.
  if (entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0) > FILE_LIMITS.unzippedBytes)
    throw unreadable(`Its text unpacks to more than ${FILE_LIMITS.unzippedBytes / MEBIBYTE} MiB.`);
  if (entries.some((entry) => entry.isEncrypted())) throw unreadable('It is password protected.');
  const files = new Map<string, Buffer>();
  for (const entry of entries)
    files.set(entry.fileName, await buffer(await zip.openReadStreamPromise(entry)));
  return files;
}

function parseXml(xml: string): MarkupNode[] {
  return parseDocument(xml, { xmlMode: true }).children;
}

/** What an Office part refers to, by id: an address, or the path of another part. */
export function relationsOf({ part }: Archive, path: string): Map<string | undefined, string> {
  const { dir, base } = posix.parse(path);
  return new Map(
    outermost(part(`${dir}/_rels/${base}.rels`), 'Relationship').map(
      ({ attribs: { Id, Target = '', TargetMode } }) => [
        Id,
        TargetMode === 'External' ? Target : posix.resolve('/', dir, Target).slice(1),
      ],
    ),
  );
}
