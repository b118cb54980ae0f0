const DOWNLOAD_BEGUN_MS = 60_000;

/** Hands the browser a file to save. */
export function saveFile(name: string, blob: Blob): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_BEGUN_MS);
}
