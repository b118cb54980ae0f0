export type Format = 'markdown' | 'text' | 'html' | 'csv' | 'pdf' | 'docx';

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
]);

export function formatOf(path: string): Format | undefined {
  return FORMATS.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '');
}

/** Whether the Vault has a reader for this file, going by its extension. */
export function isReadableFormat(path: string): boolean {
  return formatOf(path) !== undefined;
}

export function isBinaryFormat(format: Format | undefined): boolean {
  return format === 'pdf' || format === 'docx';
}
