import type { Extract } from '../blocks.ts';
import type { ScannedPages } from '../scans/scanned-pages.ts';
import type { Place } from './stylesheets.ts';

/** Each is loaded when its first file arrives. */
export const READERS = {
  html: async (bytes, place) => (await import('./html.ts')).readHtml(bytes, place),
  csv: async (bytes) => (await import('./csv.ts')).readCsv(bytes),
  pdf: async (bytes, place) => (await import('./pdf.ts')).readPdf(bytes, place?.scans),
  picture: async (bytes, place) => (await import('./picture.ts')).readPicture(bytes, place?.scans),
  docx: async (bytes) => (await import('./docx.ts')).readDocx(bytes),
  xlsx: async (bytes) => (await import('./xlsx.ts')).readXlsx(bytes),
  opendocument: async (bytes) => (await import('./opendocument.ts')).readOpenDocument(bytes),
  rtf: async (bytes) => (await import('./rtf.ts')).readRtf(bytes),
  mail: async (bytes) => (await import('./mail.ts')).readMail(bytes),
  evernote: async (bytes) => (await import('./evernote.ts')).readEvernote(bytes),
  org: async (bytes) => (await import('./org.ts')).readOrg(bytes),
  keep: async (bytes) => (await import('./keep.ts')).readKeep(bytes),
} satisfies Record<string, (bytes: Uint8Array, place?: Place & { scans?: ScannedPages }) => Promise<Extract>>;
