import { execFile } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { notifyOfCards } from '../../../src/features/access/notifications.ts';

vi.mock('node:child_process', () => ({ execFile: vi.fn() }));

let isOn, change;

beforeEach(() => {
  vi.useFakeTimers();
  execFile.mockClear();
  isOn = true;
  const [events, cards] = [new EventEmitter(), new Map()];
  const store = { cards: { get: (id) => cards.get(id), inState: () => [] }, settings: { get: () => isOn } };
  notifyOfCards({ events, store });
  change = (id, state = 'pending') => {
    cards.set(id, { state });
    events.emit('card', id);
  };
});
afterEach(() => vi.useRealTimers());

test('a burst of cards makes one notification, and one more after the quiet', () => {
  for (const id of 'abcd') change(id);
  expect(execFile).toHaveBeenCalledTimes(1);
  vi.runAllTimers();
  expect(execFile).toHaveBeenCalledTimes(2);
});

test('a repeat, or a card answered during the quiet, makes none', () => {
  for (const id of 'aab') change(id);
  change('b', 'denied');
  vi.runAllTimers();
  expect(execFile).toHaveBeenCalledTimes(1);
});

test('the setting turns them off', () => {
  isOn = false;
  change('a');
  expect(execFile).not.toHaveBeenCalled();
  isOn = true;
  change('b');
  expect(execFile).toHaveBeenCalledTimes(1);
});
