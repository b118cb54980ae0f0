import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { encode } from 'uqr';
import { visible } from '../../../protocol/visible.ts';

/** Someone else's words, on one line. Control codes and direction marks are shown as escapes. */
export function Text({ children }: { children: string }): JSX.Element {
  return <bdi>{visible(children)}</bdi>;
}

/** The same, for a path, an address or a pattern. */
export function Code({ children }: { children: string }): JSX.Element {
  return (
    <code>
      <Text>{children}</Text>
    </code>
  );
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

type Tone = 'good' | 'warn' | 'bad' | 'plain';

const TONES: Record<string, Tone> = Object.fromEntries([
  ...[
    'allow',
    'answered',
    'allowed',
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
    'held',
    'queued',
    'waiting',
    'paused',
    'restarting',
    'needs-secret',
    'challenge',
    'capped',
    'frozen',
  ].map((word) => [word, 'warn']),
  ...['deny', 'denied', 'refused', 'failed', 'error', 'blocked', 'revoked', 'rejected', 'interrupted'].map(
    (word) => [word, 'bad'],
  ),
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

const TIMES = new Set(['created', 'expires']);

function wordsOf(value: unknown): string {
  if (value === null) return 'none';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (Array.isArray(value)) return value.map(wordsOf).join(', ') || 'none';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** An object's fields as terms and values, for a `dl`. A value past `longest` characters is cut. */
export function Facts({ of, longest = Infinity }: { of: object; longest?: number }): JSX.Element {
  const cut = (text: string): string => (text.length > longest ? `${text.slice(0, longest)}…` : text);
  return (
    <>
      {Object.entries(of).flatMap(([name, value]) => [
        <dt key={name}>
          <Text>{sentenceCase(name)}</Text>
        </dt>,
        <dd key={`${name} value`}>
          {TIMES.has(name) && typeof value === 'number' && Number.isFinite(new Date(value).getTime()) ? (
            <When time={value} />
          ) : (
            <Text>{cut(wordsOf(value))}</Text>
          )}
        </dd>,
      ])}
    </>
  );
}

/** Dark on light in either theme, which is what scanners expect. */
export function QrCode({ text, label }: { text: string; label: string }): JSX.Element {
  const { data, size } = encode(text, { border: 4 });
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : '')));
  return (
    <svg
      viewBox={`0 0 ${size} ${size}`}
      height="260"
      shape-rendering="crispEdges"
      role="img"
      aria-label={label}
    >
      <rect width={size} height={size} fill="white" />
      <path d={squares.join('')} fill="black" />
    </svg>
  );
}
