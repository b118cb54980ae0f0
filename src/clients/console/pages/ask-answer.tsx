import type { JSX } from 'preact';
import { FALLBACKS } from '../../../policy/explain.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { cite } from '../../../protocol/cite.ts';
import { Problem } from '../components/layout.tsx';
import { Badge, Quote, Text } from '../components/text.tsx';
import { useCall } from '../lib/rpc.ts';

type Result = Output<'wait'>;

const OUTCOMES: Partial<Record<Result['outcome'], string>> = {
  'not-found': 'Nothing that you may see there answers this.',
  denied: 'The request was denied.',
  expired: 'Nobody answered in time.',
  pending: 'It waits for their word. The answer will appear here.',
  queued: 'They cannot answer just now, so your node keeps trying. The answer will appear here.',
};

const isOpen = (outcome: string): boolean => outcome === 'pending' || outcome === 'queued';

function Answer({ result }: { result: Result }): JSX.Element {
  const { outcome, peer, answer, sources, foundBy, byModel, fallback, note } = result;
  return (
    <div class="stack answer">
      <div class="row">
        <strong>{peer === 'self' ? 'Your vault' : <Text>{peer}</Text>}</strong>
        <Badge>{outcome}</Badge>
      </div>
      {answer !== null && <Quote>{answer}</Quote>}
      {OUTCOMES[outcome] && <p class="muted">{OUTCOMES[outcome]}</p>}
      {note && <Quote>{note}</Quote>}
      {sources.length > 0 && (
        <ul class="row sources" aria-label="Sources">
          {[...new Set(sources.map(cite))].map((source) => (
            <li key={source} class="plain">
              <Text>{source}</Text>
            </li>
          ))}
        </ul>
      )}
      {foundBy && <small>Found by {foundBy}.</small>}
      {byModel && <small>A model found the answer in these words.</small>}
      {fallback && <small>Picked sentences, as {FALLBACKS[fallback]}.</small>}
    </div>
  );
}

/** `latest` is the request's outcome in the live list. Once that is final, the whole reply is fetched. */
export function LiveAnswer({ first, latest }: { first: Result; latest: string | undefined }): JSX.Element {
  const hasEnded = isOpen(first.outcome) && latest !== undefined && !isOpen(latest);
  const input = hasEnded ? { request: first.request, timeout: 0 } : undefined;
  const { data, error } = useCall('wait', input, { isLive: false });
  if (error) return <Problem error={error} />;
  const outcome = isOpen(first.outcome) && latest === 'pending' ? latest : first.outcome;
  return <Answer result={data ?? { ...first, outcome }} />;
}

export function PastAnswer({ request }: { request: string }): JSX.Element {
  const { data, error } = useCall('wait', { request, timeout: 0 }, { isLive: false });
  return data ? <Answer result={data} /> : <Problem error={error} />;
}
