export type Format =
  | 'markdown'
  | 'text'
  | 'html'
  | 'csv'
  | 'org'
  | 'keep'
  | 'pdf'
  | 'picture'
  | 'docx'
  | 'xlsx'
  | 'opendocument'
  | 'rtf'
  | 'mail'
  | 'evernote';

const FORMATS = new Map<string, Format>([
  ['md', 'markdown'],
  ['markdown', 'markdown'],
  ['txt', 'text'],
  ['html', 'html'],
  ['htm', 'html'],
  ['csv', 'csv'],
  ['tsv', 'csv'],
  ['pdf', 'pdf'],
  ['docx', 'docx'],
  ['xlsx', 'xlsx'],
  ['odt', 'opendocument'],
  ['ods', 'opendocument'],
  ['rtf', 'rtf'],
  ['eml', 'mail'],
  ['enex', 'evernote'],
  ['org', 'org'],
  ...['png', 'jpg', 'jpeg', 'tif', 'tiff', 'webp'].map((extension) => [extension, 'picture'] as const),
]);

export function formatOf(path: string): Format | undefined {
  return FORMATS.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '');
}

/** Whether the Vault has a reader for this file, going by its extension. */
export function isReadableFormat(path: string): boolean {
  return formatOf(path) !== undefined;
}

/** Only its content tells whether such a file is a note from Google Keep. Any other stays ignored. */
export function mayBeKeepNote(path: string): boolean {
  return /\.json$/i.test(path);
}

const TEXT_FORMATS = new Set<Format>(['markdown', 'text', 'html', 'csv', 'org', 'keep']);

/** Such a file can hold pictures and attachments, and its own lines mean nothing to a reader. */
export function isBinaryFormat(format: Format | undefined): boolean {
  return format !== undefined && !TEXT_FORMATS.has(format);
}
