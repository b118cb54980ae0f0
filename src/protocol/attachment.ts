// A file's bytes travel behind the JSON that describes them, since base64 in JSON costs several times their encryption.

/** JSON never holds a zero byte. */
const MARK = Uint8Array.of(0);

export const attach = (json: Buffer, attachment: Uint8Array | undefined): Buffer =>
  attachment ? Buffer.concat([json, MARK, attachment]) : json;

/** `from` is where the JSON begins. Nothing is copied. */
export function detach(message: Buffer, from = 0): { head: Buffer; attachment?: Buffer } {
  const mark = message.indexOf(0, from);
  return mark < 0
    ? { head: message }
    : { head: message.subarray(0, mark), attachment: message.subarray(mark + 1) };
}
