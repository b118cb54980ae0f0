import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { Sentence } from '../../../protocol/jobs.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { visible } from '../../../protocol/visible.ts';
import type { Source } from '../../../protocol/wire.ts';
import { Button, Dialog } from '../components/layout.tsx';
import { Text } from '../components/text.tsx';
import { useCall } from '../lib/rpc.ts';

type Placed = Sentence & { heading: string };

/** A passage repeats the sentences that head its own, and a note has each once. */
function sentencesOf({ passages }: Output<'vault.read'>): Placed[] {
  const all = passages.flatMap(({ headings, sentences }) =>
    sentences.map((each) => ({
      ...each,
      heading: [...headings, ...(each.page ? [`page ${each.page}`] : [])].join(' › '),
    })),
  );
  return [...new Map(all.map((each) => [each.at, each])).values()];
}

/** The sentences of the source's section that the answer has, in its order. If the note has changed since, the place itself. */
function cited(sentences: Placed[], { line, page }: Source, answer: string): Placed[] {
  const start = sentences.find((each) => (page ? each.page === page : line && each.line === line));
  if (!start) return [];
  let read = 0;
  const quoted = sentences.filter(({ heading, block, linked, text }) => {
    if (heading !== start.heading || block < start.block) return false;
    const at = answer.indexOf(linked ?? text, read);
    if (at >= 0) read = at + (linked ?? text).length;
    return at >= 0;
  });
  return quoted.length > 0 ? quoted : [start];
}

/** One of the owner's own documents, opened at a source's place. */
export function Note({
  source,
  answer,
  onClose,
}: {
  source: Source;
  answer: string;
  onClose: () => void;
}): JSX.Element {
  const { path, line, page } = source;
  const [from, setFrom] = useState<number>();
  const { data, error } = useCall('vault.read', { path, line, page, from }, { isLive: false });
  const text = useRef<HTMLDivElement>(null);
  useEffect(() => text.current?.querySelector('mark')?.scrollIntoView({ block: 'center' }), [data]);
  const sentences = data ? sentencesOf(data) : [];
  const marked = new Set(cited(sentences, source, answer));
  const blocks = [...Map.groupBy(sentences, ({ block }) => block).values()];
  const next = data ? data.from + data.passages.length : 0;
  return (
    <Dialog title={path} error={error} onClose={onClose}>
      {data && (
        <div ref={text} class="stack note" tabIndex={0} role="region" aria-label="Its text">
          {data.from > 0 && (
            <Button onClick={() => setFrom(Math.max(0, data.from - LIMITS.passagesPerStretch))}>
              Earlier
            </Button>
          )}
          {blocks.flatMap((block, index) => {
            const { at, heading, marker } = block[0]!;
            return [
              heading && heading !== blocks[index - 1]?.[0]!.heading && (
                <h3 key={`above ${at}`}>
                  <Text>{heading}</Text>
                </h3>
              ),
              <p key={at} dir="auto">
                {visible(marker ?? '')}
                {block.map((each) => {
                  const words = visible(each.linked ?? each.text);
                  return [marked.has(each) ? <mark key={each.at}>{words}</mark> : words, ' '];
                })}
              </p>,
            ];
          })}
          {next < data.total && <Button onClick={() => setFrom(next)}>Later</Button>}
        </div>
      )}
      <small>The text as your node reads it, without its layout and pictures.</small>
    </Dialog>
  );
}
