import type { JSX } from 'preact';
import type { CardView } from '../../../protocol/cards.ts';
import { Quote, Text, visibleLines, When } from './text.tsx';

/** All of the command, with the parts that need approval marked. */
function Command({ text, marks }: { text: string; marks: string[] }): JSX.Element {
  const shown = (part: string): string => visibleLines(part).join('\n');
  const longestFirst = marks.filter(Boolean).toSorted((one, other) => other.length - one.length);
  const pattern = longestFirst.map((mark) => mark.replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|');
  const parts = pattern ? text.split(new RegExp(`(${pattern})`)) : [text];
  return (
    <pre class="code">
      {parts.map((part, index) => (index % 2 ? <mark key={index}>{shown(part)}</mark> : shown(part)))}
    </pre>
  );
}

function Diff({ text }: { text: string }): JSX.Element {
  const kindOf = (line: string): string | undefined => ({ '+': 'added', '-': 'removed' })[line[0] ?? ''];
  return (
    <pre class="code diff">
      {visibleLines(text).map((line, index) => (
        <span key={index} class={kindOf(line)}>
          {line}
        </span>
      ))}
    </pre>
  );
}

function Shown({ card, title, text }: { card: CardView; title: string; text: string }): JSX.Element {
  if (card.kind !== 'tool-call') return <Quote isCode={card.kind === 'call'}>{text}</Quote>;
  return title === 'Command' ? <Command text={text} marks={card.marks ?? []} /> : <Diff text={text} />;
}

/** Who asks, the exact call, what would leave or change, why, and until when. */
export function CardContent({ card }: { card: CardView }): JSX.Element {
  return (
    <>
      <h2>
        <Text>{card.summary}</Text>
      </h2>
      {card.shows.map(({ title, text }, index) => (
        <div class={title === 'Warnings' ? 'shown warnings' : 'shown'} key={index}>
          <h3>
            <Text>{title}</Text>
          </h3>
          <Shown card={card} title={title} text={text} />
        </div>
      ))}
      <dl class="facts">
        <dt>Who</dt>
        <dd>
          <Text>{card.askerName}</Text>
        </dd>
        <dt>Why</dt>
        <dd>
          <Text>{card.reason}</Text>
        </dd>
        <dt>Expires</dt>
        <dd>
          <When time={card.deadline} />
        </dd>
      </dl>
      {card.kind !== 'notice' && (
        <details open={card.kind === 'call'}>
          <summary>The exact call</summary>
          <Quote isCode>{`${card.call.method} ${JSON.stringify(card.call.input, null, 2)}`}</Quote>
        </details>
      )}
    </>
  );
}
