import { defineConfig } from 'vitest/config';
import everyday from '../../vitest.config.js';

// The files end in .check.js, which keeps them out of `npm test`. They mostly wait, so all run at once.
export default defineConfig({
  test: {
    ...everyday.test,
    include: ['test/lab/*.check.js'],
    exclude: [],
    maxWorkers: 3,
    expect: { poll: { timeout: 60_000, interval: 500 } },
  },
});
