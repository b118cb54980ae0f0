import { defineConfig } from 'vitest/config';
import everyday from '../../vitest.config.js';

// The files end in .check.js, which keeps them out of `npm test`.
export default defineConfig({
  test: { ...everyday.test, include: ['test/installed/*.check.js'], exclude: [], hookTimeout: 300_000 },
});
