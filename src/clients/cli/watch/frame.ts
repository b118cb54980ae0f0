import stringWidth from 'fast-string-width';
import { describeRule } from '../../../policy/explain.ts';
import type { CardView } from '../../../protocol/cards.ts';
import { visible } from '../../../protocol/visible.ts';
import { count, localTime } from '../terminal.ts';
import { addsRules, type Draft, type InboxState } from './inbox-state.ts';

/** A rule that a card offers, in words. */
export const ruleLine = (card: CardView, rule: CardView['always'][number]): string =>
  describeRule(
    rule,
    rule.subject === card.asker && card.askerName !== 'agent'
      ? card.askerName
      : rule.subject === 'agent'
        ? 'agents'
        : (rule.subject ?? 'every peer'),
  );

interface Span {
  text: string;
  style?: 'bold' | 'dim' | 'yellow' | 'cyan' | 'inverse' | undefined;
}
export type Line = Span[];

const span = (text: string, style?: Span['style']): Span => ({ text, style });

const widthOf = (text: string): number => (text.length === 1 && text < '\u007F' ? 1 : stringWidth(text));

/** Breaks at the edge and drops nothing, since every space of a command counts. Each line starts with `margin`. */
function wrap(spans: Span[], columns: number, margin = ''): Line[] {
  const room = columns - widthOf(margin);
  const lines: Line[] = [];
  let used = Infinity;
  for (const { text, style } of spans) {
    for (const character of visible(text)) {
      const width = widthOf(character);
      if (used + width > room) {
        lines.push([span(margin, 'dim')]);
        used = 0;
      }
      const line = lines.at(-1)!;
      if (line.at(-1)!.style === style) line.at(-1)!.text += character;
      else line.push(span(character, style));
      used += width;
    }
  }
  return lines.length > 0 ? lines : [[span(margin, 'dim')]];
}

function clip(spans: Span[], columns: number): Line {
  const [first = [], more] = wrap(spans, columns - 1);
  return more ? [...first, span('…')] : first;
}

/** Someone else's text, with a bar down its side and its marked parts highlighted. */
function quoted(text: string, marks: string[], columns: number): Line[] {
  const isMarked = new Uint8Array(text.length);
  for (const mark of marks.filter(Boolean)) {
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + mark.length))
      isMarked.fill(1, at, at + mark.length);
  }
  const rows: Span[][] = [[]];
  for (const { 0: character, index } of text.matchAll(/\r?\n|./gsu)) {
    const style = isMarked[index] ? 'inverse' : undefined;
    const shown = character === '\t' ? '    ' : character;
    const last = rows.at(-1)!.at(-1);
    if (character.endsWith('\n')) rows.push([]);
    else if (last && last.style === style) last.text += shown;
    else rows.at(-1)!.push(span(shown, style));
  }
  // A line break ends a command, so it must not look like a line that was only too long.
  return rows.flatMap((row) =>
    wrap(row, columns - 2).map((line, index) => [span(index === 0 ? '│ ' : '┊ ', 'dim'), ...line]),
  );
}

export interface Size {
  columns: number;
  rows: number;
}

/** A long diff is laid out once, not at every key. */
const laidOut = new WeakMap<CardView, { columns: number; lines: Line[] }>();

function cardLines(card: CardView, columns: number): Line[] {
  const known = laidOut.get(card);
  if (known?.columns === columns) return known.lines;
  const { asker, askerName, call, marks = [] } = card;
  const section = (title: string, text: string, marked: string[] = []): Line[] => [
    ...wrap([span(title, 'dim')], columns),
    ...quoted(text, marked, columns),
  ];
  const fact = (label: string, text: string): Line[] =>
    wrap([span(text)], columns - 7).map((line, index) => [
      span((index === 0 ? label : '').padEnd(7), 'dim'),
      ...line,
    ]);
  const lines = [
    ...wrap([span(card.summary, 'bold')], columns),
    ...fact('who', askerName === asker ? asker : `${askerName} (${asker})`),
    ...fact('why', card.reason),
    ...fact('until', localTime(card.deadline)),
    ...marks.map((mark) => clip([span('needs  ', 'dim'), span(mark, 'yellow')], columns)),
    ...card.shows.flatMap(({ title, text }) => section(title, text, marks)),
    ...(card.kind === 'notice'
      ? []
      : section('The exact call', `${call.method} ${JSON.stringify(call.input)}`)),
  ];
  laidOut.set(card, { columns, lines });
  return lines;
}

function ruleLines(card: CardView, columns: number): Line[] {
  return [
    ...wrap([span(card.summary, 'bold')], columns),
    [],
    [span(`This adds ${count(card.always.length, 'rule')}:`)],
    ...card.always.flatMap((rule) => wrap([span(ruleLine(card, rule), 'yellow')], columns, '  ')),
  ];
}

function listLines({ cards, selected }: InboxState, columns: number): Line[] {
  if (cards.length === 0) return [[span('Nothing waits for you.', 'dim')]];
  return cards.map((card) => {
    const summary = `${card.summary}${card.repeats > 0 ? ` (${card.repeats + 1} times)` : ''}`;
    const isSelected = card === selected;
    return clip(
      [
        span(isSelected ? '> ' : '  '),
        span(`${card.id} `, 'yellow'),
        span(summary, isSelected ? 'inverse' : undefined),
      ],
      columns,
    );
  });
}

function question({ decision, fields: [field], typed }: Draft): string {
  if (field?.type === 'secret')
    return `${field.isRepeat ? 'Once more' : `The ${field.name}`} (hidden), then Enter:`;
  if (field?.type === 'duration') return `For how long? (Enter for 1h) ${typed}▏`;
  if (field?.type === 'answer') return `Your answer, then Enter: ${typed}▏`;
  if (field) return `A note for the asker, or none, then Enter: ${typed}▏`;
  const keys = '  y yes · n no';
  if (decision.method === 'deny')
    return `Deny${decision.input.note ? ` with "${decision.input.note}"` : ''}?${keys}`;
  const { always, allowance, answer, for: period } = decision.input;
  if (answer) return `Send "${answer}"?${keys}`;
  if (always || period) return `Approve, and add the above ${period ? `for ${period}` : 'for good'}?${keys}`;
  return `${allowance ? 'Approve, and grant another allowance?' : 'Approve once?'}${keys}`;
}

function help({ selected, isOpen, draft }: InboxState): string {
  if (draft) return question(draft);
  if (!selected || !isOpen) return '↑↓ choose · Enter read · q quit';
  return [
    selected.kind === 'question' ? 'a answer' : 'a approve once',
    ...(selected.always.length > 0 ? ['f for a while', 'A always'] : []),
    ...(selected.offersAllowance ? ['l allowance'] : []),
    'd deny',
    '↑↓ scroll',
    '← back',
  ].join(' · ');
}

/** The whole screen, one entry a row. */
export function frameOf(state: InboxState, { columns, rows }: Size): Line[] {
  const card = state.isOpen ? state.selected : undefined;
  const foot = [
    clip([span(state.notice, 'yellow')], columns),
    ...wrap([span(help(state), 'cyan')], columns).slice(-Math.ceil(rows / 3)),
  ];
  const height = Math.max(1, rows - foot.length - 2);
  const layOut = state.draft && addsRules(state.draft) ? ruleLines : cardLines;
  const body = card ? layOut(card, columns) : listLines(state, columns);
  const wanted = card ? state.scroll : state.cards.findIndex((each) => each === state.selected) - height + 1;
  const top = Math.max(0, Math.min(wanted, body.length - height));
  [state.scroll, state.pageLines] = [top, height];
  const below = body.length - top - height;
  const head = [
    span(card ? `Card ${card.id}` : 'Nuncio inbox', 'bold'),
    span(` · ${state.cards.length} waiting`, 'dim'),
    span(below > 0 ? ` · ${count(below, 'more line')} below` : '', 'yellow'),
  ];
  return [
    clip(head, columns),
    [],
    ...Array.from({ length: height }, (_, row) => body[top + row] ?? []),
    ...foot,
  ];
}
