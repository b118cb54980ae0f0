import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from './layout.tsx';
import { count } from './text.tsx';

/** A line, or a part of a long one. */
export interface Piece {
  text: string;
  startsLine: boolean;
  /** It stays in view, with what follows it. */
  isKey: boolean;
}

const PIECES_UNFOLDED = 30;
const PIECES_IN_VIEW = 16;
const MOST_KEYS_IN_VIEW = 5;
const LEAST_PER_KEY = 5;
const PIECES_PER_PRESS = 300;

/** Cut between words where it can be, so that one endless line folds as many short ones do. */
export const cutLine = (line: string): string[] => line.match(/.{1,100}$|.{40,99}\s|.{1,100}/gsu) ?? [''];

type Range = [start: number, end: number];

function firstView(pieces: Piece[]): Range[] {
  if (pieces.length <= PIECES_UNFOLDED) return [[0, pieces.length]];
  const keys = pieces.flatMap(({ isKey }, index) => (isKey ? index : []));
  const starts: number[] = [];
  for (const key of keys)
    if (starts.length < MOST_KEYS_IN_VIEW && key >= (starts.at(-1) ?? -Infinity) + LEAST_PER_KEY)
      starts.push(key);
  if (starts.length === 0) return [[0, PIECES_IN_VIEW]];
  const length = Math.max(LEAST_PER_KEY, Math.floor(PIECES_IN_VIEW / starts.length));
  return [[0, 2], ...starts.map((start): Range => [start, start + length])];
}

/** The pieces in order, in stretches that are each all shown or all folded. */
function stretchesOf(length: number, shown: Range[]): { range: Range; isShown: boolean }[] {
  const stretches: { range: Range; isShown: boolean }[] = [];
  for (let index = 0; index < length; index++) {
    const isShown = shown.some(([start, end]) => index >= start && index < end);
    const last = stretches.at(-1);
    if (last?.isShown === isShown) last.range[1] += 1;
    else stretches.push({ range: [index, index + 1], isShown });
  }
  return stretches;
}

function amountOf(folded: Piece[], keyNoun: string): string {
  const lines = folded.filter(({ startsLine }) => startsLine).length;
  const keys = folded.filter(({ isKey }) => isKey).length;
  const characters = folded.reduce((sum, { text }) => sum + text.length, 0);
  const amount = lines * 10 >= folded.length ? count(lines, 'line') : count(characters, 'character');
  return `${amount} folded${keys > 0 ? `, with ${count(keys, keyNoun)}` : ''}`;
}

interface Props<Each> {
  pieces: Each[];
  /** What a key piece is, for counting those that are folded. */
  keyNoun: string;
  draw: (stretch: Each[]) => JSX.Element;
}

/** A long text with its key parts in view. Each fold says how much it holds, and opens in place. */
export function Folded<Each extends Piece>({ pieces, keyNoun, draw }: Props<Each>): JSX.Element {
  const [opened, setOpened] = useState<Range[]>([]);
  const open = (range: Range): void => setOpened([...opened, range]);
  return (
    <div class={opened.length > 0 ? 'folded opened' : 'folded'} tabIndex={opened.length > 0 ? 0 : undefined}>
      {stretchesOf(pieces.length, [...firstView(pieces), ...opened]).map(({ range, isShown }) => {
        const [start, end] = range;
        return isShown ? (
          <div key={start}>{draw(pieces.slice(start, end))}</div>
        ) : (
          <p key={start} class="row fold">
            <strong>{amountOf(pieces.slice(start, end), keyNoun)}</strong>
            {end - start > PIECES_PER_PRESS && (
              <Button onClick={() => open([start, start + PIECES_PER_PRESS])}>Show more</Button>
            )}
            <Button onClick={() => open(range)}>Show all</Button>
          </p>
        );
      })}
    </div>
  );
}
