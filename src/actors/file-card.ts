import type { FileDraft } from '../policy/draft.ts';
import type { Findings } from '../protocol/jobs.ts';
import type { Card } from '../store/cards.ts';

function warningsFor({ isExamined, sensitive, hasHiddenComments, hasFrontMatter }: Findings): string[] {
  const kinds = sensitive.map(({ kind, count }) => `${kind} (${count})`).join(', ');
  return [
    kinds && `Redaction would have removed: ${kinds}.`,
    hasHiddenComments && 'It has hidden comments, which would leave with it.',
    hasFrontMatter && 'It has front matter, which would leave with it.',
    !isExamined && 'It could not be fully examined, because of its format or size. Look at it yourself.',
  ].filter((warning): warning is string => Boolean(warning));
}

export function shownFile(path: string, { size, sha256, findings }: FileDraft): Card['shows'] {
  const warnings = warningsFor(findings);
  return [
    { title: 'File', text: `${path}\n${size.toLocaleString('en')} bytes, unredacted\nSHA-256 ${sha256}` },
    warnings.length > 0
      ? { title: 'Warnings', text: warnings.join('\n') }
      : { title: 'Examined', text: 'Redaction would have removed nothing.' },
  ];
}
