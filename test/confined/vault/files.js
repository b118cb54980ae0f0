import { strToU8, zipSync } from 'fflate';
import PDFDocument from 'pdfkit';

export async function pdf(draw, options) {
  const document = new PDFDocument(options);
  draw(document);
  document.end();
  return Buffer.concat(await document.toArray());
}

export const run = (text, properties = '') => `<w:r><w:rPr>${properties}</w:rPr><w:t>${text}</w:t></w:r>`;
export const paragraph = (...runs) => `<w:p>${runs.join('')}</w:p>`;
const row = (cells) => `<w:tr>${cells.map((cell) => `<w:tc>${paragraph(run(cell))}</w:tc>`).join('')}</w:tr>`;
export const table = (...rows) => `<w:tbl>${rows.map(row).join('')}</w:tbl>`;

export function docx(body, others = {}) {
  const parts = Object.entries({ document: `<w:body>${body}</w:body>`, ...others });
  const files = parts.map(([name, xml]) => [`word/${name}.xml`, strToU8(`<w:${name}>${xml}</w:${name}>`)]);
  return Buffer.from(zipSync(Object.fromEntries(files), { level: 1 }));
}
