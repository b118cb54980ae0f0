import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { visible } from '../../../protocol/visible.ts';

/** Someone else's words, on one line. Control codes and direction marks are shown as escapes. */
export function Text({ children }: { children: string }): JSX.Element {
  return <bdi>{visible(children)}</bdi>;
}

export const visibleLines = (text: string): string[] =>
  text.split(/\r?\n/).map((line) => visible(line.replaceAll('\t', '    ')));

/** Someone else's words, with their line breaks. */
export function Quote({ children, isCode = false }: { children: string; isCode?: boolean }): JSX.Element {
  const text = visibleLines(children).join('\n');
  return isCode ? (
    <pre class="code">{text}</pre>
  ) : (
    <blockquote class="quote" dir="auto">
      {text}
    </blockquote>
  );
}

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;
const TICK_MS = 20_000;
const relative = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });

export function When({ time }: { time: number | string }): JSX.Element {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(Date.now()), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  const date = new Date(time);
  const gap = date.getTime() - Date.now();
  const unit = UNITS.find(([, length]) => Math.abs(gap) >= length * 0.98);
  const words = unit
    ? relative.format(Math.round(gap / unit[1]), unit[0])
    : gap > 0
      ? 'within a minute'
      : 'just now';
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {words}
    </time>
  );
}

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

const TONES: Record<string, Tone> = Object.fromEntries([
  ...[
    'allow',
    'answered',
    'indexed',
    'running',
    'active',
    'enabled',
    'done',
    'ran',
    'connected',
    'direct',
    'relayed',
    'working',
    'approved',
  ].map((word) => [word, 'good']),
  ...[
    'ask',
    'approval-required',
    'pending',
    'queued',
    'waiting',
    'paused',
    'restarting',
    'needs-secret',
    'challenge',
    'capped',
    'frozen',
  ].map((word) => [word, 'warn']),
  ...['deny', 'denied', 'failed', 'error', 'blocked', 'revoked', 'rejected', 'interrupted'].map((word) => [
    word,
    'bad',
  ]),
]);

/** A state, in the colour that its word has everywhere. */
export function Badge({
  children,
  tone = TONES[children] ?? 'plain',
}: {
  children: string;
  tone?: Tone;
}): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export const count = (number: number, noun: string): string =>
  `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;

export const sentenceCase = (name: string): string =>
  name
    .replaceAll(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/^./, (letter) => letter.toUpperCase());
