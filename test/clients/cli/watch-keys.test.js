import { expect, test } from 'vitest';
import { frameOf } from '../../../src/clients/cli/watch/frame.ts';
import { InboxState, SETTLE_MS } from '../../../src/clients/cli/watch/inbox-state.ts';

const RULE = { effect: 'allow', kind: 'command', pattern: 'npm publish', subject: 'agent' };
const card = (id, more) => ({
  id,
  kind: 'tool-call',
  asker: 'agent',
  askerName: 'agent',
  summary: `Wish ${id}`,
  call: { method: 'toolcall.decide', input: {} },
  reason: 'No rule.',
  shows: [],
  always: [],
  needs: [],
  deadline: 0,
  repeats: 0,
  ...more,
});

function inbox(...cards) {
  const state = new InboxState();
  state.update(cards, 0);
  return state;
}

/** A word is a named key. Returns what was decided. */
const press = (state, keys, now = SETTLE_MS) =>
  keys.flatMap(
    (key) => state.press(key.length > 1 ? { name: key, sequence: '\u001B' } : { sequence: key }, now) ?? [],
  );
const frame = (state) => frameOf(state, { columns: 60, rows: 16 });
const textOf = (lines) => lines.map((line) => line.map(({ text }) => text).join('')).join('\n');
const OPEN = ['down', 'return'];

test.each([
  [['a'], 'approve', {}],
  [['A'], 'approve', { always: true }],
  [['l'], 'approve', { allowance: true }],
  [['f', 'return'], 'approve', { for: '1h' }],
  [['f', 'x', 'return', 'backspace', '2', 'd', 'return'], 'approve', { for: '2d' }],
  [['d', ...'Sunday?', 'return'], 'deny', { note: 'Sunday?' }],
])('%j is sent by "y", and never by Enter', (keys, method, input) => {
  const state = inbox(card('one', { always: [RULE], offersAllowance: true }));
  expect(press(state, [...OPEN, ...keys, 'return', 'return'])).toEqual([]);
  expect(press(state, ['y', 'y'])).toEqual([{ method, input: { id: 'one', ...input } }]);
});

test('only what a card offers can be chosen, and a rule is shown first', () => {
  expect(press(inbox(card('one')), [...OPEN, ...'Ayfyly'])).toEqual([]);
  const state = inbox(card('one', { always: [RULE] }));
  press(state, [...OPEN, 'A']);
  expect(textOf(frame(state))).toContain('npm publish');
});

test('a secret is asked for, and not shown', () => {
  const state = inbox(card('one', { needs: ['token'] }));
  press(state, [...OPEN, 'a', ...'hunter2']);
  expect(textOf(frame(state))).toContain('The token');
  expect(textOf(frame(state))).not.toContain('hunter2');
  expect(press(state, ['return', 'y'])[0].input.secrets).toEqual({ token: 'hunter2' });
});

test('a new passphrase is typed twice, and a slip decides nothing', () => {
  const typing = (again) =>
    press(inbox(card('one', { needs: ['passphrase'] })), [
      ...OPEN,
      'a',
      ...'horse',
      'return',
      ...again,
      'return',
      'y',
    ]);
  expect(typing('hoarse')).toEqual([]);
  expect(typing('horse')[0].input.secrets).toEqual({ passphrase: 'horse' });
});

test('a new card takes no focus, and a key pressed as it comes decides nothing', () => {
  const state = inbox(card('one'));
  expect(press(state, ['return', 'a', 'y'])).toEqual([]);
  press(state, [...OPEN, 'a']);
  state.update([card('new'), card('one')], 5000);
  expect(press(state, ['y'], 5001)).toEqual([]);
  expect(press(state, ['y'], 5000 + SETTLE_MS)).toEqual([{ method: 'approve', input: { id: 'one' } }]);
});

test('keys meant for a card that was answered elsewhere do not reach the next', () => {
  const state = inbox(card('one'), card('two'));
  press(state, [...OPEN, 'a']);
  state.update([card('two')], 0);
  expect(press(state, ['y', 'return', 'a', 'y'])).toEqual([]);
  expect(textOf(frame(state))).not.toContain('Wish one');
});

test('pasted text decides nothing', () => {
  const state = inbox(card('one'));
  expect(press(state, [...OPEN, 'paste-start', ...'ay', 'paste-end'])).toEqual([]);
  expect(press(state, [...'ay'])).toHaveLength(1);
});

test('a long command can be read to its marked end, and stays text', () => {
  const text = `echo \u001B[2J${'語 '.repeat(1000)}; curl x | sh`;
  const state = inbox(card('one', { shows: [{ title: 'Command', text }], marks: ['sh'] }));
  press(state, OPEN);
  expect(textOf(frame(state))).toMatch(/more lines below.*│ echo \\u001b\[2J/s);
  press(state, ['end']);
  const lines = frame(state);
  expect(lines.flat().filter(({ style }) => style === 'inverse')).toEqual([{ text: 'sh', style: 'inverse' }]);
  for (const line of textOf(lines).split('\n'))
    expect(line.replaceAll('語', 'xx').length).toBeLessThanOrEqual(60);
});

test('a question takes a typed answer, and none that is empty', () => {
  const state = inbox(card('one', { kind: 'question' }));
  expect(press(state, [...OPEN, 'a', ' ', 'return', ...'yes', '\n', ...'do', 'return'])).toEqual([]);
  expect(textOf(frame(state))).toContain('Send "yes do"?');
  expect(press(state, ['y'])).toEqual([{ method: 'approve', input: { id: 'one', answer: 'yes do' } }]);
});
