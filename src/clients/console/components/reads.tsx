import type { JSX } from 'preact';
import type { Reads } from '../../../protocol/catalog/vault.ts';
import { Badge } from './text.tsx';

const SHORT: Record<string, string> = {
  'metadata.read': 'names',
  'summary.read': 'answers',
  'snippet.read': 'passages',
  'file.read': 'whole files',
};

/** What someone gets of some documents. */
export function Gets({ reads }: { reads: Reads }): JSX.Element {
  const badges = reads.flatMap(({ operation, allowed, asked, of }) => {
    const words = (number: number): string =>
      `${SHORT[operation]}${number < of ? ` (${number} of ${of})` : ''}`;
    return [
      allowed > 0 && (
        <Badge key={operation} tone="good">
          {words(allowed)}
        </Badge>
      ),
      asked > 0 && <Badge key={`${operation}?`} tone="warn">{`${words(asked)}: asks you`}</Badge>,
    ].filter(Boolean);
  });
  return badges.length > 0 ? <div class="reads">{badges}</div> : <span class="muted">nothing</span>;
}
