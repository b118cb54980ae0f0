import type { Extract } from '../blocks.ts';
import type { Place } from './stylesheets.ts';

/** Each is loaded when its first file arrives. */
export const READERS = {
  html: async (bytes, place) => (await import('./html.ts')).readHtml(bytes, place),
  csv: async (bytes) => (await import('./csv.ts')).readCsv(bytes),
  pdf: async (bytes) => (await import('./pdf.ts')).readPdf(bytes),
  docx: async (bytes) => (await import('./docx.ts')).readDocx(bytes),
} satisfies Record<string, (bytes: Uint8Array, place?: Place) => Promise<Extract>>;
