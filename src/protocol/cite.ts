import type { Source } from './wire.ts';

/** A source, as people are shown it. */
export function cite({ path, section, line, page, date, isScan }: Source): string {
  const place = page ? `page ${page}` : line && `line ${line}`;
  const dated = date && !path.includes(date) && date;
  return [section ? `${path} › ${section}` : path, place, dated, isScan && 'read from a scan']
    .filter(Boolean)
    .join(', ');
}
