import { isUtf8 } from 'node:buffer';
import { stripVTControlCharacters } from 'node:util';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import sniffEncoding from 'html-encoding-sniffer';
import { unreadable } from '../read-file.ts';

/** The text, with `\n` for every line end. A wrong guess would hide secrets from redaction, so no encoding is guessed. */
export function decodeText(bytes: Uint8Array, declaredEncoding = 'utf-8'): string {
  let text: string;
  try {
    text = new TextDecoder(getBOMEncoding(bytes) ?? declaredEncoding, { fatal: true }).decode(bytes);
  } catch {
    throw unreadable('Its encoding is not UTF-8 or UTF-16. Save it as UTF-8 (in Excel, as "CSV UTF-8").');
  }
  if (text.includes('\0'))
    throw unreadable('It is binary, or UTF-16 with no byte order mark. Save it as UTF-8.');
  if (text.startsWith('{\\rtf'))
    throw unreadable('It is rich text (RTF). End its name in .rtf, or save it as plain text.');
  return plainText(text);
}

export function plainText(text: string): string {
  // Colour codes in a pasted terminal log would come between a secret and the word that names it.
  return plainSpelling(stripVTControlCharacters(text).replaceAll('\0', '')).replace(
    /\r\n?|[\u0085\u2028\u2029]/g,
    '\n',
  );
}

/** A web page, in the charset that it declares. Exporters declare Latin-1 and write UTF-8, which Latin text never is by chance. */
export function decodePage(bytes: Uint8Array): string {
  const declared = sniffEncoding(bytes, { defaultEncoding: 'UTF-8' });
  return decodeText(bytes, /^(?:windows-125|iso-8859)/i.test(declared) && isUtf8(bytes) ? 'utf-8' : declared);
}

/** With composed accents and no soft hyphens, as redaction spells the words that name a secret. */
export function plainSpelling(text: string): string {
  return text.replaceAll('\u00ad', '').normalize();
}
