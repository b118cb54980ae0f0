import { sha256 } from '#primitives';
import { base32 } from 'multiformats/bases/base32';

const CHECKSUM_BYTES = 4;
const TERMINAL_STYLE = /\p{Cc}\[[\d;]*[a-zA-Z]/gu;
const MOST_STARTS_TRIED = 3;

const checksumOf = (bytes: Buffer): Buffer => sha256(bytes).subarray(0, CHECKSUM_BYTES);

/** Letters and digits only, which no chat or mail program treats as markup. */
export function writePastable(prefix: string, fields: Buffer): string {
  return prefix + base32.baseEncode(Buffer.concat([fields, checksumOf(fields)]));
}

function checkedFields(letters: string): Buffer | undefined {
  try {
    const bytes = Buffer.from(base32.baseDecode(letters));
    const fields = bytes.subarray(0, -CHECKSUM_BYTES);
    return checksumOf(fields).equals(bytes.subarray(-CHECKSUM_BYTES)) ? fields : undefined;
  } catch {
    return undefined;
  }
}

/** Chats and mail wrap lines, quote them and put words around them, so the checksum says where the text ends. */
function fieldsAtStartOf(text: string): Buffer | undefined {
  let letters = '';
  for (const [piece] of text.matchAll(/[a-z0-9]+/g)) {
    letters += piece;
    const fields = checkedFields(letters);
    if (fields) return fields;
  }
  return undefined;
}

export function readPasted(prefix: string, text: string): Buffer | undefined {
  const lowered = text.replace(TERMINAL_STYLE, '').toLowerCase();
  // A line may break inside the prefix too, so words such as "Nuncio 1.0" look like it.
  const starts = lowered.matchAll(new RegExp(prefix.split('').join('[^a-z0-9]*'), 'g'));
  return [...starts]
    .slice(0, MOST_STARTS_TRIED)
    .map((start) => fieldsAtStartOf(lowered.slice(start.index + start[0].length)))
    .find((fields) => fields !== undefined);
}
