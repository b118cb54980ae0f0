import { TextDecoder } from '@exodus/bytes/encoding.js';
import { Tokenize } from 'rtf-stream-parser';
import { unreadable } from '../read-file.ts';
import { plainSpelling } from './decode.ts';

/** A brace, a control word with its number, or decoded text. */
export type RtfEvent = '{' | '}' | { word: string; value: number | undefined } | { text: string };

interface Token {
  type: number;
  word?: string;
  param?: number;
  data?: Buffer;
}

const [GROUP_START, GROUP_END, TEXT] = [0, 1, 3];
const CHARACTERS = new Map(
  Object.entries({
    '\\': '\\',
    '{': '{',
    '}': '}',
    '~': ' ',
    _: '-',
    line: '\n',
    emspace: ' ',
    enspace: ' ',
    emdash: '—',
    endash: '–',
    bullet: '•',
    lquote: '‘',
    rquote: '’',
    ldblquote: '“',
    rdblquote: '”',
  }),
);
/** The code page of each character set that a font may name. */
const CHARSET_PAGES: Record<number, number> = {
  77: 10_000,
  128: 932,
  129: 949,
  134: 936,
  136: 950,
  161: 1253,
  162: 1254,
  163: 1258,
  177: 1255,
  178: 1256,
  186: 1257,
  204: 1251,
  222: 874,
  238: 1250,
};
const ENCODINGS: Record<number, string> = {
  932: 'shift_jis',
  936: 'gbk',
  949: 'euc-kr',
  950: 'big5',
  10_000: 'macintosh',
  65_001: 'utf-8',
};

function decode(bytes: Buffer, page: number): string {
  try {
    return new TextDecoder(ENCODINGS[page] ?? `windows-${page}`, { fatal: true }).decode(bytes);
  } catch {
    throw unreadable(`Its text cannot be read in code page ${page}. Save it again from a word processor.`);
  }
}

export async function rtfEvents(bytes: Uint8Array): Promise<RtfEvent[]> {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const start = file.subarray(0, 64).indexOf('{\\rtf');
  if (start < 0) throw unreadable('It is not rich text (RTF): it does not start with {\\rtf.');
  const events: RtfEvent[] = [];
  const fontPages = new Map<number | undefined, number | undefined>();
  const outer: (typeof group)[] = [];
  let group = { font: undefined as number | undefined, fallbackLength: 1, isData: false };
  let page = 1252;
  let toSkip = 0;
  /** A character may be written as several bytes, each with an escape of its own. */
  let pending: Buffer[] = [];

  for await (const { type, word = '', param, data } of new Tokenize().end(
    file.subarray(start),
  ) as AsyncIterable<Token>) {
    if (data && (type === TEXT || word === "'")) {
      if (!group.isData) pending.push(data.subarray(toSkip));
      toSkip = Math.max(0, toSkip - data.length);
      continue;
    }
    if (pending.length > 0)
      events.push({ text: plainSpelling(decode(Buffer.concat(pending), fontPages.get(group.font) ?? page)) });
    [pending, toSkip] = [[], 0];
    if (type === GROUP_START) {
      outer.push({ ...group });
      events.push('{');
    } else if (type === GROUP_END) {
      group = outer.pop()!;
      events.push('}');
      if (outer.length === 0) return events;
    } else if (word === 'u') {
      events.push({ text: String.fromCharCode(param ?? 0) });
      toSkip = group.fallbackLength;
    } else events.push(CHARACTERS.has(word) ? { text: CHARACTERS.get(word)! } : { word, value: param });
    if (word === 'ansicpg') page = param || page;
    if (word === 'mac') page = 10_000;
    if (word === 'f') group.font = param;
    if (word === 'fcharset') fontPages.set(group.font, CHARSET_PAGES[param ?? 0]);
    if (word === 'uc') group.fallbackLength = param ?? 1;
    if (word === 'pict' || word === 'objdata' || word === 'fonttbl') group.isData = true;
  }
  throw unreadable('It is damaged or incomplete.');
}
