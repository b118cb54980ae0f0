const READABLE = /\.(?:md|markdown|txt)$/i;

/** Whether the Vault has a reader for this file, going by its extension. */
export function isReadableFormat(path: string): boolean {
  return READABLE.test(path);
}
