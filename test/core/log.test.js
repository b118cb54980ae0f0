import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LOG_FILE_BYTES, LOG_FILES, openLog } from '../../src/core/open.ts';
import { newFolder } from '../support/folders.js';

test('the log keeps its newest lines, within its size and number of files', () => {
  const folder = newFolder('nuncio-log');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const log = openLog(join(folder, 'log'));
  for (let line = 1; line <= 30; line++) log.info({ line }, 'x'.repeat(1024 * 1024));
  const names = readdirSync(folder).toSorted();
  expect(names).toHaveLength(LOG_FILES);
  for (const name of names) expect(statSync(join(folder, name)).size).toBeLessThanOrEqual(LOG_FILE_BYTES);
  const firstLines = names.map(
    (name) => JSON.parse(readFileSync(join(folder, name), 'utf8').split('\n')[0]).line,
  );
  expect(firstLines).toEqual([29, 25, 21, 17]);
});
