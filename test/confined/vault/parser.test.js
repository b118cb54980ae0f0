import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FILE_LIMITS, MEBIBYTE } from '../../../src/confined/vault/limits.ts';
import { Parser } from '../../../src/confined/vault/parser.ts';

const HEAVY = { path: 'a.html', bytes: Buffer.from('<p>word</p>'.repeat(3_000_000)) };
const LIGHT = { path: 'a.txt', bytes: Buffer.from('Boat') };

const children = () =>
  readFileSync(`/proc/${process.pid}/task/${process.pid}/children`, 'utf8').split(' ').filter(Boolean);

function stopTheClock() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
}

/** Runs `start`, and returns the id of the parser that it started. */
function parserStartedBy(start) {
  const before = children();
  start();
  return children().find((pid) => !before.includes(pid));
}

async function expectToFailAlone([heavy, light], reason) {
  await expect(heavy).rejects.toMatchObject({ code: 'malformed', message: expect.stringMatching(reason) });
  expect((await light).isExamined).toBe(true);
}

test('a file that takes too long fails alone', async () => {
  stopTheClock();
  const parser = new Parser(FILE_LIMITS);
  const outcomes = [LIGHT, LIGHT].map((file) => parser.run('examine', file));
  vi.advanceTimersByTime(FILE_LIMITS.parsingMs);
  await expectToFailAlone(outcomes, /30 seconds/);
});

test('a file that takes too much memory fails alone', async () => {
  const parser = new Parser({ ...FILE_LIMITS, parsingBytes: 250 * MEBIBYTE });
  const outcomes = [HEAVY, LIGHT].map((file) => parser.run('examine', file));
  await expectToFailAlone(outcomes, /250 MiB of memory/);
});

test('a file that crashes the parser fails alone', async () => {
  const parser = new Parser(FILE_LIMITS);
  const outcomes = [undefined, LIGHT].map((file) => parser.run('examine', file));
  await expectToFailAlone(outcomes, /crashed its parser/);
});

test('a parser that is killed costs no file', async () => {
  let outcome;
  const pid = parserStartedBy(() => (outcome = new Parser(FILE_LIMITS).run('examine', LIGHT)));
  process.kill(Number(pid), 'SIGKILL');
  expect((await outcome).isExamined).toBe(true);
});

test('an idle parser ends, and the next file starts another', async () => {
  stopTheClock();
  const parser = new Parser(FILE_LIMITS);
  let outcome;
  const pid = parserStartedBy(() => (outcome = parser.run('examine', LIGHT)));
  await outcome;
  expect(children()).toContain(pid);
  vi.advanceTimersByTime(10_000);
  await expect.poll(children).not.toContain(pid);
  expect((await parser.run('examine', LIGHT)).isExamined).toBe(true);
});
