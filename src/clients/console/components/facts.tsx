import type { JSX } from 'preact';
import { sentenceCase, Text, When } from './text.tsx';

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
