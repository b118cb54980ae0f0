import { defineConfig } from 'vitest/config';
import everyday from '../../vitest.config.js';

// The files end in .check.js, which keeps them out of `npm test`.
// An install from git fetches and builds everything, which takes minutes on a busy machine.
export default defineConfig({
  test: { ...everyday.test, include: ['test/installed/*.check.js'], exclude: [], hookTimeout: 900_000 },
});
