import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generatedDocs } from '../../../scripts/generated-docs.js';

test.each(Object.entries(generatedDocs()))('%s is current; "npm run docs" rewrites it', (path, text) => {
  expect(readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8')).toBe(text);
});
