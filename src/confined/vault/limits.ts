export const MEBIBYTE = 1024 * 1024;

/** Limits on one file. docs/reference/limits.md lists them. */
export const FILE_LIMITS = {
  textBytes: 4 * MEBIBYTE,
  binaryBytes: 64 * MEBIBYTE,
  unzippedBytes: 32 * MEBIBYTE,
  characters: 4_000_000,
  /** Time and memory grow with these more than with bytes. */
  linesAndCells: 100_000,
  pages: 2000,
  parsingMs: 30_000,
  parsingBytes: 768 * MEBIBYTE,
};

/** Limits on scans and pictures. The last three hold for each run of a program on one page. */
export const SCAN_LIMITS = {
  pages: 500,
  pixels: 120_000_000,
  processorSeconds: 60,
  seconds: 180,
  memoryBytes: 1024 * MEBIBYTE,
};

/** Milliseconds on a clock that the Vault and its parser share, and that nobody sets. */
export const steadyNow = (): number => Number(process.hrtime.bigint() / 1_000_000n);
